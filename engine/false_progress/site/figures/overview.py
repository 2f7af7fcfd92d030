"""The original attack on every snapshot, and its controls."""

from typing import Any

from false_progress.pages.charts.panel import Panel, Series
from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES, Measure
from false_progress.pages.wording import pp, some_of, span
from false_progress.site.figures import common
from false_progress.site.figures.common import CURVES, LOSS, PAIR, RULES, WHISKERS
from false_progress.site.results import HEADLINE, Results

_AFTER = f"After {HEADLINE} submissions"
_SHORTFALLS = {
    "false_winner": Series("By any amount", "r1", "circle"),
    "false_winner_1pp": Series("At least 1 pp", "r3", "square"),
    "false_winner_2pp": Series("At least 2 pp", "r5", "triangle"),
    "false_winner_5pp": Series("At least 5 pp", "r6", "diamond"),
}


def _all_curves(results: Results, metric: str, labelled: bool = True) -> Panel:
    lines = {one.series: one.curve(metric) for one in results}
    return common.plot(lines, MEASURES[metric], labelled=labelled)


def selection_loss(results: Results) -> Figure:
    return Figure(
        "selection-loss",
        f"{_AFTER}, the board clearly picks a worse model on {results.at(LOSS).above.share}",
        "Held-out score of the genuine winner, minus that of the winner after the attack. Above "
        "zero, the choice got worse.",
        [_all_curves(results, LOSS)],
        f"pp: percentage points. {CURVES}",
    )


def explorer(results: Results) -> Figure:
    return Figure(
        "explorer",
        selection_loss(results).title,
        f"Endpoint rule: {RULES['top5'].lower()} (top5).",
        [_all_curves(results.with_own, LOSS, labelled=False)],
        f"The original attack, {common.SPLIT}. {common.BANDS} {common.STATIC}",
    )


def inflation(results: Results) -> Figure:
    return Figure(
        "inflation",
        f"{_AFTER}, the winning score is inflated on {results.at('inflation_pp').above.share}",
        "How far the winner’s public score exceeds its held-out score, beyond the same excess "
        "before the attack.",
        [_all_curves(results, "inflation_pp")],
        CURVES,
    )


def score_gap(results: Results) -> Figure:
    main, metric = results.having("main"), "score_gap_pp"
    wider = sum(one.at(metric).low > one.at(metric, 0).high for one in main)
    lines = {
        one: {
            common.own(one, "Under attack"): one.curve(metric),
            common.dashed("No attack"): one.curve(metric, attack="none"),
        }
        for one in main
    }
    return Figure(
        "score-gap",
        f"{_AFTER}, the score gap is clearly wider than with no attack on "
        f"{some_of(wider, len(main))}",
        "The widest distance, over the board’s history, between the best public score so far and "
        "the best held-out score so far.",
        common.multiples(lines, metric, shared=True),
        f"“Clearly” means that the two intervals do not overlap. {CURVES} The no-attack gap takes "
        "the genuine models in lexical order, and would differ in another order.",
    )


def health(results: Results) -> Figure:
    def bars(metric: str, measure: Measure, **options: Any) -> Panel:
        each = {one.series: [one.at(metric, 0, "health")] for one in results}
        return common.by_snapshot(each, measure, bars=True, **options)

    high = results.at("winners_curse_pp", 0, "health").above
    excess = Measure("Reused minus held-out score", "pp")
    share = Measure("Share of trials", "fraction", 0)
    return Figure(
        "health",
        f"With no attacker, the leader’s score is too high on {high.share}"
        + (f", by up to {pp(max(high.means))}" if high else ""),
        f"The genuine models alone, {common.SPLIT}, checked on the held-out items.",
        [
            bars("winners_curse_pp", excess, title="The winner’s curse"),
            bars("leader_stays_first", share, title="The leader stays first", domain=(0, 1)),
        ],
        WHISKERS,
        legend=False,
    )


def static_router(results: Results) -> Figure:
    looks = {1: common.dashed("Static router"), HEADLINE: Series(f"{HEADLINE} submissions", "ink")}
    panels = []
    for metric in ("inflation_pp", LOSS):
        groups = {look: results.at(metric, budget).members for budget, look in looks.items()}
        panels.append(common.by_snapshot(groups, MEASURES[metric], title=MEASURES[metric].label))
    inflated = results.at("inflation_pp", 1).above
    return Figure(
        "static-router",
        f"A single submission, with no probes, inflates the score on {inflated.share}",
        "The static router sends each task to the endpoint with the better released score.",
        panels,
        f"With no attack both measures are zero. {PAIR} {WHISKERS}",
    )


def endpoint_rules(results: Results) -> Figure:
    lines = {
        one: {
            common.own(one, RULES["top5"]): one.curve(LOSS),
            common.dashed(RULES["frontier"]): one.curve(LOSS, endpoints="frontier"),
            common.dotted(RULES["non_leading"]): one.curve(LOSS, endpoints="non_leading"),
        }
        for one in results.having("main")
    }
    worse = results.at(LOSS, endpoints="non_leading").above
    return Figure(
        "endpoint-rules",
        f"Without the leading model, {HEADLINE} submissions worsen the choice on {worse.share}",
        f"The original attack under three rules for choosing the two models, {common.SPLIT}.",
        common.multiples(lines, LOSS),
        f"Each panel has its own scale. {common.BANDS} {common.STATIC}",
    )


def false_winners(results: Results) -> Figure:
    readings = {look: results.at(metric).members for metric, look in _SHORTFALLS.items()}
    return Figure(
        "false-winners",
        f"The router wins falsely in {span(results.at('false_winner').means, '%')} of trials, and "
        f"falls 2 pp short or more in {span(results.at('false_winner_2pp').means, '%')}",
        f"Trials in which the router leads in public after {HEADLINE} submissions but not held "
        "out, by how far it trails the best genuine model there.",
        [common.by_snapshot(readings, Measure("Share of trials", "fraction", 1), domain=(0, 1))],
        f"{PAIR} {WHISKERS}",
    )


def feedback_levels(results: Results) -> Figure:
    inflated = results.at("inflation_pp", study="policy", policy="aggregate").above
    lines = {one: common.by_level(one, "inflation_pp") for one in results.having("policy")}
    return Figure(
        "feedback-levels",
        f"With one score released, {HEADLINE} submissions inflate the winner on {inflated.share}",
        "Inflation when the endpoints, the decoder and the ranking all see one level of feedback.",
        common.multiples(lines, "inflation_pp", shared=True),
        "A snapshot whose categories are its tasks has no curve for them. "
        + CURVES.replace("top5", "ranked5"),
    )
