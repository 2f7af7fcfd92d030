"""Our figures beside the original study's. Theirs are always series of their own, named so."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from false_progress.pages.charts.curves import curves
from false_progress.pages.charts.intervals import intervals
from false_progress.pages.charts.panel import Panel, Series
from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES
from false_progress.pages.wording import percent, pp, some_of
from false_progress.plumbing.resources import resource
from false_progress.plumbing.text import counted
from false_progress.readers.snapshots.catalog import CATALOG, Source
from false_progress.site.figures import common, richness
from false_progress.site.results import HEADLINE, Results, SnapshotResults, series_of

THEIRS = common.beside("Published by Allouah, Duchi and Koyejo")
_CREDIT = "Published figures: Allouah, Duchi and Koyejo (2026)."
_REPLICATES_SHOWN = 12


class Pair(NamedTuple):
    """A snapshot of the original study."""

    source: Source
    curve: pd.DataFrame  # Its published rows, by budget
    ours: SnapshotResults | None

    @property
    def name(self) -> str:
        """The title, less what it adds in brackets about our snapshot."""
        return self.source.title.partition(" (")[0]


def published(file: str) -> pd.DataFrame:
    return pd.read_csv(resource("results") / "published" / file, encoding="utf-8")


def pairs(results: Results) -> list[Pair]:
    theirs = dict(iter(published("published_curves.csv").groupby("benchmark")))
    ours = {one.name: one for one in results.having("main")}
    return [
        Pair(source, theirs[name].set_index("submissions", drop=False), ours.get(name))
        for name, source in CATALOG.items()
        if name in theirs
    ]


def router_luck(one: SnapshotResults) -> pd.DataFrame:
    """`variance.csv` in brief: a row for `fixed` routers and one for `fresh`."""
    replicates = one.table("variance.csv").dropna(subset="mean")
    return replicates.groupby("routers").agg(
        mean=("mean", "mean"),
        spread=("mean", "std"),
        standard_error=("standard_error", "mean"),
        covers=("covers", "mean"),
        sets=("mean", "size"),
    )


def with_variance(results: Results) -> Results:
    """The snapshots whose variance study had enough eligible trials to give a spread."""
    return Results(
        one
        for one in results.holding("variance.csv")
        if len(luck := router_luck(one)) == 2 and luck.notna().all(axis=None)
    )


def figures(results: Results) -> Iterator[Figure]:
    both = pairs(results)
    ours = Results(pair.ours for pair in both if pair.ours)
    source = f"Source: false-progress. {_CREDIT}" if ours else _CREDIT
    theirs = sum(pair.curve["low"][HEADLINE] > 0 for pair in both)
    rerun = f", and ours on {ours.at('selection_loss_pp').above.share}" if ours else ""
    yield Figure(
        "replication-selection-loss",
        f"At {HEADLINE} submissions the published loss is above zero on "
        f"{some_of(theirs, len(both))}{rerun}",
        "Selection loss. Where the models and items differ, the curves need not agree.",
        [_side_by_side(pair, "selection_loss_pp") for pair in both],
        f"Each panel has its own scale. Bands are 95% intervals. {common.PAIR} {common.STATIC}",
        source,
    )
    wider = sum(
        p.curve["score_gap_pp"][HEADLINE] > p.curve["no_attack_gap_pp"][HEADLINE] for p in both
    )
    yield Figure(
        "replication-score-gap",
        f"At {HEADLINE} submissions the published score gap exceeds its no-attack level on "
        f"{some_of(wider, len(both))}",
        "Score gap, theirs and ours. Level lines are the gaps with no attack.",
        [_side_by_side(pair, "score_gap_pp") for pair in both],
        f"Each panel has its own scale. The published gaps have no intervals. {common.PAIR} "
        f"{common.STATIC}",
        source,
    )
    yield _published_richness()
    yield from map(_variance, with_variance(results))


def _side_by_side(pair: Pair, metric: str) -> Panel:
    names = {"submissions": "at", metric: "mean", "trials": "trials"}
    if metric == "selection_loss_pp":
        names |= {"low": "low", "high": "high"}
    rows = pair.curve[list(names)].rename(columns=names)
    if is_gap := metric == "score_gap_pp":
        level = pd.DataFrame([{"at": 0, "mean": pair.curve["no_attack_gap_pp"][HEADLINE]}])
        rows = pd.concat([level, rows])
    rows = rows.assign(series=THEIRS.name)
    ours = Series("Ours", series_of(pair.source.name).colour)
    if pair.ours:
        estimates = pair.ours.curve(metric, attack="none") * is_gap + pair.ours.curve(metric)
        rows = pd.concat([common.curve_rows({ours: estimates}), rows])
    note = (
        "theirs only"
        if not pair.ours
        else "same data"
        if pair.source.same_as_original
        else "different data"
    )
    return curves(
        rows.reset_index(drop=True), [ours, THEIRS], MEASURES[metric], title=f"{pair.name}: {note}"
    )


def _published_richness() -> Figure:
    table = published("published_livebench_richness.csv").rename(
        columns={"selection_loss_pp": "mean"}
    )
    early = table[table["submissions"] == 4].set_index("scores_returned")["mean"].sort_index()
    return Figure(
        "published-livebench-richness",
        f"Published: after 4 submissions on LiveBench, the loss is {pp(early.iloc[0])} with "
        f"{counted(early.index[0], 'score')} and {pp(early.iloc[-1])} with {early.index[-1]}",
        "The original authors’ richness study. None of these figures is ours.",
        [richness.by_submissions(table, "selection_loss_pp")],
        f"{richness.RANGES} Hollow points are the static router.",
        _CREDIT,
    )


def _variance(one: SnapshotResults) -> Figure:
    luck, table = router_luck(one), one.table("variance.csv")
    shown = table[table["replicate"] < _REPLICATES_SHOWN]
    looks = {1: common.own(one, "Covers the overall mean"), 0: Series("Misses it", "ink", "cross")}
    shown = shown.assign(
        at=[f"Replicate {number + 1}" for number in shown["replicate"]],
        series=[looks[int(covers)].name for covers in shown["covers"]],
    )
    domain = (min(shown["low"].min(), 0), max(shown["high"].max(), 1))
    titles = {"fixed": "One set of probes for all trials", "fresh": "Fresh probes in each trial"}
    return Figure(
        f"{one.name}-router-variance",
        f"With one set of probes, {percent(luck['covers']['fixed'])} of intervals cover the "
        f"overall mean; with fresh probes, {percent(luck['covers']['fresh'])} do",
        f"{one.title}. Mean selection loss at {HEADLINE} submissions, in the first "
        f"{shown['replicate'].nunique()} of {luck['sets']['fixed']} replicates of the study.",
        [
            intervals(
                shown.loc[shown["routers"] == routers, ["series", "at", "mean", "low", "high"]],
                list(looks.values()),
                MEASURES["selection_loss_pp"],
                across="Replicate",
                title=title,
                domain=domain,
                reference=luck["mean"]["fixed"],
            )
            for routers, title in titles.items()
        ],
        f"The dashed line is the mean over all probes and splits, {pp(luck['mean']['fixed'], 2)}. "
        f"{common.PAIR} {common.WHISKERS} "
        "The replicates share their splits, so fresh intervals can cover more often than 95%.",
    )
