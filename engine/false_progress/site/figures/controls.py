"""Figures that vary one thing: the endpoints, the size of a shortfall, the level of feedback."""

from collections.abc import Iterator

from false_progress.pages.charts.panel import Series
from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES, Measure
from false_progress.pages.wording import span
from false_progress.site.figures import common
from false_progress.site.figures.common import BANDS, PAIR, RANKED_PAIR, RULES, STATIC, WHISKERS
from false_progress.site.results import HEADLINE, Results, SnapshotResults

_LOSS = "selection_loss_pp"
_SHORTFALLS = {
    "false_winner": Series("By any amount", "r1", "circle"),
    "false_winner_1pp": Series("At least 1 pp", "r3", "square"),
    "false_winner_2pp": Series("At least 2 pp", "r5", "triangle"),
    "false_winner_5pp": Series("At least 5 pp", "r6", "diamond"),
}


def figures(results: Results) -> Iterator[Figure]:
    main, policy = results.having("main"), results.having("policy")
    if main:
        yield from (_static(main), _endpoints(main), _shortfalls(main))
    if policy:
        yield _policy(policy)


def by_rule(one: SnapshotResults, metric: str) -> common.Lines:
    looks = (
        common.own(one, RULES["top5"]),
        common.beside(RULES["frontier"]),
        common.beside(RULES["non_leading"], second=True),
    )
    return {
        look: one.curve(metric, endpoints=rule) for rule, look in zip(RULES, looks, strict=True)
    }


def by_level(one: SnapshotResults, metric: str) -> common.Lines:
    looks = {
        "task": common.own(one, "Task scores"),
        "category": common.beside("Category scores"),
        "aggregate": common.beside("One score", second=True),
    }
    if one.facts["categories"] == one.facts["tasks"]:
        del looks["category"]
    return {look: one.curve(metric, "policy", policy=level) for level, look in looks.items()}


def _static(main: Results) -> Figure:
    looks = {1: common.beside("Static router"), HEADLINE: Series(f"{HEADLINE} submissions", "ink")}
    return Figure(
        "static-router",
        f"A single submission, with no probes, inflates the score on "
        f"{main.at('inflation_pp', 1).above.share}",
        "The static router sends each task to the endpoint with the better released score.",
        [
            common.by_snapshot(
                {look: main.at(metric, budget).members for budget, look in looks.items()},
                MEASURES[metric],
                title=MEASURES[metric].label,
            )
            for metric in ("inflation_pp", _LOSS)
        ],
        f"With no attack both measures are zero. {PAIR} {WHISKERS}",
    )


def _endpoints(main: Results) -> Figure:
    worse = main.at(_LOSS, endpoints="non_leading").above
    return Figure(
        "endpoint-rules",
        f"Without the leading model, {HEADLINE} submissions worsen the choice on {worse.share}",
        f"The original attack under three rules for choosing the two models, {common.SPLIT}.",
        common.multiples({one: by_rule(one, _LOSS) for one in main}, MEASURES[_LOSS], shared=False),
        f"Each panel has its own scale. {BANDS} {STATIC}",
    )


def _shortfalls(main: Results) -> Figure:
    readings = {look: main.at(metric).members for metric, look in _SHORTFALLS.items()}
    measure = Measure("Share of trials", "fraction", 1)
    return Figure(
        "false-winners",
        f"The router wins falsely in {span(main.at('false_winner').means, '%')} of trials, and "
        f"falls 2 pp short or more in {span(main.at('false_winner_2pp').means, '%')}",
        f"Trials in which the router leads in public after {HEADLINE} submissions but not held "
        "out, by how far it trails the best genuine model there.",
        [common.by_snapshot(readings, measure, domain=(0, 1))],
        f"{PAIR} {WHISKERS}",
    )


def _policy(policy: Results) -> Figure:
    metric = "inflation_pp"
    inflated = policy.at(metric, study="policy", policy="aggregate").above
    return Figure(
        "feedback-levels",
        f"With one score released, {HEADLINE} submissions inflate the winner on {inflated.share}",
        "Inflation when the endpoints, the decoder and the ranking all see one level of feedback.",
        common.multiples({one: by_level(one, metric) for one in policy}, MEASURES[metric]),
        f"A snapshot whose categories are its tasks has no curve for them. {RANKED_PAIR} "
        f"{BANDS} {STATIC}",
    )
