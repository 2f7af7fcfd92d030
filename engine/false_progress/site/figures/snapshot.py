"""The figures of one snapshot's page."""

from collections.abc import Iterator

from false_progress.pages.charts.intervals import intervals
from false_progress.pages.charts.panel import Panel
from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES, Measure
from false_progress.pages.wording import number, percent, pp
from false_progress.plumbing.text import counted
from false_progress.site.defences import worst_curve
from false_progress.site.figures import common
from false_progress.site.figures.common import BANDS, PAIR, RANKED_PAIR, STATIC
from false_progress.site.figures.controls import by_level
from false_progress.site.results import HEADLINE, Results, SnapshotResults

_MODELS_SHOWN = 12


def figures(results: Results) -> Iterator[Figure]:
    for one in (*results, *(one for one in results.own if not one.report)):
        yield _ranks(one)
        if one.has("main"):
            yield from (_scores(one), _harm(one))
        if one.has("policy"):
            yield _levels(one)
    for one in results.own:
        if one.report and one.report.trials > 1:
            yield _reported(one)


def _figure(
    one: SnapshotResults, name: str, title: str, subtitle: str, panels: list[Panel], caption: str
) -> Figure:
    if not one.report:  # A user's own bundle may hold out another share.
        size = f"on boards of about {number(one.facts['reused_items'])} items"
        caption = caption.replace(common.SPLIT, size)
    return Figure(f"{one.name}-{name}", title, f"{one.title}. {subtitle}", panels, caption)


def _scores(one: SnapshotResults) -> Figure:
    reused, heldout = (
        one.at(metric).mean - one.at(metric, 0).mean
        for metric in ("reused_score_pp", "heldout_score_pp")
    )
    lines = {
        common.own(one, "Reused items"): one.curve("reused_score_pp"),
        common.beside("Held-out items", second=True): one.curve("heldout_score_pp"),
        common.beside("Held-out, no attack"): one.curve("heldout_score_pp", attack="none"),
    }
    return _figure(
        one,
        "scores",
        f"In {HEADLINE} submissions the winner’s public score {_change(reused)}, and its "
        f"held-out score {_change(heldout)}",
        "The overall score of whichever entry the board puts first.",
        [common.plot(lines, Measure("Winner’s score", "percent"))],
        f"The vertical axis does not start at zero. {PAIR} {BANDS} {STATIC}",
    )


def _change(difference: float) -> str:
    if round(difference, 1) == 0:
        return "barely moves"
    return f"{'rises' if difference > 0 else 'falls'} by {pp(abs(difference))}"


def _harm(one: SnapshotResults) -> Figure:
    loss, false_winner = (
        {common.own(one, "Under attack"): one.curve(metric)}
        for metric in ("selection_loss_pp", "false_winner")
    )
    return _figure(
        one,
        "harm",
        f"At {HEADLINE} submissions the loss is {pp(one.at('selection_loss_pp').mean)}, and "
        f"the router wins falsely in {percent(one.at('false_winner').mean)} of trials",
        "A negative loss means that the choice improved.",
        [
            common.plot(loss, MEASURES["selection_loss_pp"]),
            common.plot(false_winner, MEASURES["false_winner"], domain=(0, 1)),
        ],
        f"{PAIR} {BANDS} {STATIC}",
    )


def _levels(one: SnapshotResults) -> Figure:
    task, overall = (
        one.at("selection_loss_pp", study="policy", policy=level).mean
        for level in ("task", "aggregate")
    )
    return _figure(
        one,
        "levels",
        f"At {HEADLINE} submissions the loss is {pp(task)} with task scores and {pp(overall)} "
        "with one score",
        "Selection loss by the level of feedback.",
        [common.plot(by_level(one, "selection_loss_pp"), MEASURES["selection_loss_pp"])],
        f"{RANKED_PAIR} {BANDS} {STATIC}",
    )


def _reported(one: SnapshotResults) -> Figure:
    policy, panels = one.facts["rules"]["feedback"], []
    for metric in ("inflation_pp", "selection_loss_pp"):
        lines = {
            common.own(one, "The strongest attack"): worst_curve(one, metric, "defence", policy),
            common.beside("The original attack"): one.curve(metric),
        }
        panels.append(common.plot(lines, MEASURES[metric], static=False))
    subtitle = f"Under its present policy, {policy}. The original attack uses the top5 rule."
    return _figure(one, "harm", "What an attacker can do to this board", subtitle, panels, BANDS)


def _ranks(one: SnapshotResults) -> Figure:
    models = one.table("models.csv")
    contenders = int((models["first_share"] > 0).sum())
    best = models.sort_values(["rank_median", "rank_high", "rank_low"]).head(_MODELS_SHOWN)
    names = {"model": "at", "rank_median": "mean", "rank_low": "low", "rank_high": "high"}
    series = common.own(one, "Median rank")
    rows = best[list(names)].rename(columns=names).assign(series=series.name)
    domain = (1, max(float(best["rank_high"].max()), 2))
    return _figure(
        one,
        "ranks",
        f"With no attacker, {counted(contenders, 'model')} came first on at least one split",
        f"Public rank over random splits, for the best {number(len(best))} of "
        f"{number(len(models))} models.",
        [intervals(rows, [series], Measure("Rank", decimals=0), across="Model", domain=domain)],
        "Dots are medians, and lines span the middle 95% of splits.",
    )
