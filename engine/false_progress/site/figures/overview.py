"""The front page's figures, the explorer's first view, and leaderboard health."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from false_progress.pages.charts.panel import Panel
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


def _all_curves(results: Iterable[SnapshotResults], metric: str, labelled: bool = True) -> Panel:
    lines = {one.series: one.curve(metric) for one in results}
    return common.plot(lines, MEASURES[metric], labelled=labelled)


def _loss(main: Results) -> Figure:
    return Figure(
        "selection-loss",
        loss_finding(main),
        f"{LOSS} Above zero, the choice got worse.",
        [_all_curves(main, "selection_loss_pp")],
        f"pp: percentage points. {PAIR} {BANDS} {STATIC}",
    )


def _inflation(main: Results) -> Figure:
    inflation = main.at("inflation_pp")
    return Figure(
        "inflation",
        f"After {HEADLINE} submissions, the winning score is inflated on {inflation.above.share}",
        "How far the winner’s public score exceeds its held-out score, beyond the same excess "
        "before the attack.",
        [_all_curves(main, "inflation_pp")],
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
        [_all_curves([*main, *own], "selection_loss_pp", labelled=False)],
        f"The original attack, {common.SPLIT}. {BANDS} {STATIC}",
    )


def _health(results: Results) -> Figure:
    def bars(metric: str, measure: Measure, **options: Any) -> Panel:
        each = {one.series: [one.at(metric, 0, "health")] for one in results}
        return common.by_snapshot(each, measure, bars=True, **options)

    high = results.at("winners_curse_pp", 0, "health").above
    excess = Measure("Reused minus held-out score", "pp")
    share = Measure("Share of trials", "fraction", 0)
    return Figure(
        "health",
        f"With no attacker, the leader’s score is too high on {high.share}"
        + (f", by up to {pp(high.largest.mean)}" if high else ""),
        f"The genuine models alone, {common.SPLIT}, checked on the held-out items.",
        [
            bars("winners_curse_pp", excess, title="The winner’s curse"),
            bars("leader_stays_first", share, title="The leader stays first", domain=(0, 1)),
        ],
        WHISKERS,
        legend=False,
    )
