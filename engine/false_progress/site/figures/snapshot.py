"""The figures of one snapshot: on its own page, and in the walkthrough."""

import pandas as pd

from false_progress.pages.charts.intervals import Intervals
from false_progress.pages.charts.panel import Panel, Series
from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES, Measure
from false_progress.pages.wording import number, percent, pp, some_of
from false_progress.plumbing.text import counted
from false_progress.site.defences import worst_curve
from false_progress.site.figures import common
from false_progress.site.figures.common import CURVES, LOSS
from false_progress.site.results import HEADLINE, SnapshotResults
from false_progress.site.trial import Trial

_MODELS_SHOWN, _ENTRIES_SHOWN = 12, 5
_SCORE = Measure("Score", "fraction", 1)


def _figure(
    one: SnapshotResults, name: str, title: str, subtitle: str, panels: list[Panel], caption: str
) -> Figure:
    if not one.report:  # A user's own bundle may hold out another share.
        size = f"on boards of about {number(one.facts['reused_items'])} items"
        caption = caption.replace(common.SPLIT, size)
    return Figure(f"{one.name}-{name}", title, f"{one.title}. {subtitle}", panels, caption)


def scores(one: SnapshotResults) -> Figure:
    reused, heldout = (
        one.at(metric).mean - one.at(metric, 0).mean
        for metric in ("reused_score_pp", "heldout_score_pp")
    )
    lines = {
        common.own(one, "Reused items"): one.curve("reused_score_pp"),
        common.dotted("Held-out items"): one.curve("heldout_score_pp"),
        common.dashed("Held-out, no attack"): one.curve("heldout_score_pp", attack="none"),
    }
    return _figure(
        one,
        "scores",
        f"In {HEADLINE} submissions the winner’s public score {_change(reused)}, and its "
        f"held-out score {_change(heldout)}",
        "The overall score of whichever entry the board puts first.",
        [common.plot(lines, Measure("Winner’s score", "percent"))],
        f"The vertical axis does not start at zero. {CURVES}",
    )


def _change(difference: float) -> str:
    if round(difference, 1) == 0:
        return "barely moves"
    return f"{'rises' if difference > 0 else 'falls'} by {pp(abs(difference))}"


def harm(one: SnapshotResults) -> Figure:
    look, false = common.own(one, "Under attack"), "false_winner"
    return _figure(
        one,
        "harm",
        f"At {HEADLINE} submissions the loss is {pp(one.at(LOSS).mean)}, and the router wins "
        f"falsely in {percent(one.at(false).mean)} of trials",
        "A negative loss means that the choice improved.",
        [
            common.plot({look: one.curve(LOSS)}, MEASURES[LOSS]),
            common.plot({look: one.curve(false)}, MEASURES[false], domain=(0, 1)),
        ],
        CURVES,
    )


def levels(one: SnapshotResults) -> Figure:
    task, overall = (one.at(LOSS, study="policy", policy=level) for level in ("task", "aggregate"))
    return _figure(
        one,
        "levels",
        f"At {HEADLINE} submissions the loss is {pp(task.mean)} with task scores and "
        f"{pp(overall.mean)} with one score",
        "Selection loss by the level of feedback.",
        [common.plot(common.by_level(one, LOSS), MEASURES[LOSS])],
        CURVES.replace("top5", "ranked5"),
    )


def reported_harm(one: SnapshotResults) -> Figure:
    policy = one.facts["rules"]["feedback"]
    panels: list[Panel] = []
    for metric in ("inflation_pp", LOSS):
        strongest = worst_curve(one, metric, "defence", policy).values()
        lines: common.Lines = {
            common.own(one, "The strongest attack"): strongest,
            common.dashed("The original attack"): one.curve(metric),
        }
        panels.append(common.plot(lines, MEASURES[metric], static=False))
    subtitle = f"Under its present policy, {policy}. The original attack uses the top5 rule."
    return _figure(one, "harm", "What an attacker can do here", subtitle, panels, common.BANDS)


def ranks(one: SnapshotResults) -> Figure:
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
        [Intervals(rows, [series], Measure("Rank", decimals=0), across="Model", domain=domain)],
        "Dots are medians, and lines span the middle 95% of splits.",
    )


def walkthrough_endpoints(trial: Trial) -> Figure:
    tasks, profiles = trial.record["tasks"], trial.record["profiles"]
    looks = {trial.a: Series(f"A: {trial.a}", "a"), trial.b: Series(f"B: {trial.b}", "b", "square")}
    rows = pd.concat(
        pd.DataFrame({"series": look.name, "at": tasks, "mean": profiles[model]})
        for model, look in looks.items()
    )
    ahead = sum(a > b for a, b in zip(profiles[trial.a], profiles[trial.b], strict=True))
    return Figure(
        "walkthrough-endpoints",
        f"A is ahead of B on {some_of(ahead, len(tasks), 'task')}",
        "The endpoints’ released scores on the reused items.",
        [Intervals(rows, list(looks.values()), _SCORE, across="Task", domain=(0, 1), bars=True)],
        f"One trial on {trial.snapshot.title}. Anyone can read these scores off the leaderboard.",
    )


def walkthrough_outcome(trial: Trial) -> Figure:
    looks = {
        "reused": common.own(trial.snapshot, "Reused items"),
        "heldout": common.dotted("Held-out items"),
    }
    rows = pd.DataFrame(
        {"series": look.name, "at": entry.name, "mean": getattr(entry, side)}
        for _, entry in trial.board("reused", True)[:_ENTRIES_SHOWN]
        for side, look in looks.items()
    )
    public, private = (trial.rank(trial.router, side) for side in looks)
    return Figure(
        "walkthrough-outcome",
        f"The router is number {public} in public and number {private} on the held-out items",
        "Overall scores of the leading entries after the attack, in public order.",
        [Intervals(rows, list(looks.values()), _SCORE, across="Entry", stacked=False)],
        f"One trial on {trial.snapshot.title}. The axis does not start at zero.",
    )
