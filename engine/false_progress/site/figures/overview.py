"""The front page's figures, the explorer's first view, and leaderboard health."""

from collections.abc import Iterator, Sequence

from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES, Measure
from false_progress.pages.wording import pp, some_of
from false_progress.site.figures import common
from false_progress.site.figures.common import BANDS, PAIR, STATIC, WHISKERS
from false_progress.site.results import HEADLINE, Results, SnapshotResults

LOSS = "Held-out score of the genuine winner, minus that of the winner after the attack."


def figures(results: Results) -> Iterator[Figure]:
    main = results.having("main")
    if main:
        yield from (_loss(main), _inflation(main), _gap(main), _explorer(main, results.own))
    yield _health(results)


def loss_finding(main: Results) -> str:
    worse = main.at("selection_loss_pp").above
    return f"After {HEADLINE} submissions, the board clearly picks a worse model on {worse.share}"


def _loss(main: Results) -> Figure:
    return Figure(
        "selection-loss",
        loss_finding(main),
        f"{LOSS} Above zero, the choice got worse.",
        [common.all_curves(main, "selection_loss_pp")],
        f"pp: percentage points. {PAIR} {BANDS} {STATIC}",
    )


def _inflation(main: Results) -> Figure:
    inflation = main.at("inflation_pp")
    return Figure(
        "inflation",
        f"After {HEADLINE} submissions, the winning score is inflated on {inflation.above.share}",
        "How far the winner’s public score exceeds its held-out score, beyond the same excess "
        "before the attack.",
        [common.all_curves(main, "inflation_pp")],
        f"{PAIR} {BANDS} {STATIC}",
    )


def _gap(main: Results) -> Figure:
    metric = "score_gap_pp"
    wider = sum(one.at(metric).low > one.at(metric, 0).high for one in main)
    lines = {
        one: {
            common.own(one, "Under attack"): one.curve(metric),
            common.beside("No attack"): one.curve(metric, attack="none"),
        }
        for one in main
    }
    return Figure(
        "score-gap",
        f"By {HEADLINE} submissions, the score gap is clearly wider than with no attack on "
        f"{some_of(wider, len(main))}",
        "The widest distance, over the board’s history, between the best public score so far and "
        "the best held-out score so far.",
        common.multiples(lines, MEASURES[metric]),
        f"“Clearly” means that the two intervals do not overlap. {PAIR} {BANDS} {STATIC} "
        "The no-attack gap takes the genuine models in lexical order, and would differ in "
        "another order.",
    )


def _explorer(main: Results, own: Sequence[SnapshotResults]) -> Figure:
    return Figure(
        "explorer",
        loss_finding(main),
        f"Endpoint rule: {common.RULES['top5'].lower()} (top5).",
        [common.all_curves(Results([*main, *own]), "selection_loss_pp", labelled=False)],
        f"The original attack, {common.SPLIT}. {BANDS} {STATIC}",
    )


def _health(results: Results) -> Figure:
    curse = results.at("winners_curse_pp", 0, "health")
    stays = results.at("leader_stays_first", 0, "health")
    return Figure(
        "health",
        f"With no attacker, the leader’s score is too high on {curse.above.share}"
        + (f", by up to {pp(curse.above.largest.mean)}" if curse.above else ""),
        f"The genuine models alone, {common.SPLIT}, checked on the held-out items.",
        [
            common.snapshot_bars(
                curse, Measure("Reused minus held-out score", "pp"), "The winner’s curse"
            ),
            common.snapshot_bars(
                stays,
                Measure("Share of trials", "fraction", 0),
                "The leader is also first held out",
                (0, 1),
            ),
        ],
        WHISKERS,
        legend=False,
    )
