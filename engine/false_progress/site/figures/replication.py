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

    @property
    def headline(self) -> "pd.Series[float]":
        return self.curve[self.curve["submissions"] == HEADLINE].iloc[0]


class OverSets(NamedTuple):
    """A published mean among the means that single sets of probes give."""

    published: float
    mean: float
    spread: float
    standard_error: float
    number: int

    @property
    def distance(self) -> float:
        return abs(self.published - self.mean) / self.spread

    @property
    def agrees(self) -> bool:
        return self.distance < 2


def published(file: str) -> pd.DataFrame:
    return pd.read_csv(resource("results") / "published" / file, encoding="utf-8")


def pairs(results: Results) -> list[Pair]:
    files = ("published_curves.csv", "published_terminal_bench_4.csv")
    theirs = dict(iter(pd.concat(map(published, files)).groupby("benchmark")))
    ours = {one.name: one for one in results.having("main")}
    return [Pair(CATALOG[name], theirs[name], ours.get(name)) for name in CATALOG if name in theirs]


def _replicates(one: SnapshotResults, routers: str) -> pd.DataFrame:
    table = one.table("variance.csv").dropna(subset="mean")
    return table[table["routers"] == routers]


def with_variance(results: Results) -> Results:
    """The snapshots whose variance study had enough eligible trials to give a spread."""
    holding = results.holding("variance.csv")
    return Results(one for one in holding if _replicates(one, "fixed")["mean"].std() > 0)


def over_sets(pair: Pair) -> OverSets | None:
    if not pair.ours or not with_variance(Results([pair.ours])):
        return None
    fixed = _replicates(pair.ours, "fixed")
    means, error = fixed["mean"], fixed["standard_error"].mean()
    return OverSets(
        pair.headline["selection_loss_pp"], means.mean(), means.std(), error, len(means)
    )


def verdict(pair: Pair) -> str:
    if not pair.ours:
        return "Not run"
    sets = over_sets(pair)
    if sets:
        return f"Same data: {'within' if sets.agrees else 'outside'} the spread over probe sets"
    data = "Same data" if pair.source.same_as_original else "Different data"
    ours = pair.ours.at("selection_loss_pp")
    if pair.headline["low"] > 0 and ours.side < 1:
        return f"{data}: the published harm does not appear"
    size = "larger" if ours.mean > pair.headline["selection_loss_pp"] else "smaller"
    return f"{data}: our loss is {size}"


def figures(results: Results) -> Iterator[Figure]:
    both = pairs(results)
    ours = Results(pair.ours for pair in both if pair.ours)
    source = f"Source: false-progress. {_CREDIT}" if ours else _CREDIT
    theirs = sum(pair.headline["low"] > 0 for pair in both)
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
    wider = sum(pair.headline["score_gap_pp"] > pair.headline["no_attack_gap_pp"] for pair in both)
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
    estimates = pair.ours.curve(metric) if pair.ours else []
    if metric == "score_gap_pp":
        level = pd.DataFrame([{"at": 0, "mean": pair.headline["no_attack_gap_pp"]}])
        rows = pd.concat([level, rows])
        estimates = pair.ours.curve(metric, attack="none") + estimates if pair.ours else []
    rows = rows.assign(series=THEIRS.name)
    ours, note = Series("Ours", series_of(pair.source.name).colour), "theirs only"
    if pair.ours:
        rows = pd.concat([common.curve_rows({ours: estimates}), rows])
        note = "same data" if pair.source.same_as_original else "different data"
    title = f"{pair.name}: {note}"
    return curves(rows.reset_index(drop=True), [ours, THEIRS], MEASURES[metric], title=title)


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
    fixed, fresh = _replicates(one, "fixed"), _replicates(one, "fresh")
    table, overall = one.table("variance.csv"), fixed["mean"].mean()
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
        f"With one set of probes, {percent(fixed['covers'].mean())} of intervals cover the "
        f"overall mean; with fresh probes, {percent(fresh['covers'].mean())} do",
        f"{one.title}. Mean selection loss at {HEADLINE} submissions, in the first "
        f"{shown['replicate'].nunique()} of {len(fixed)} replicates of the study.",
        [
            intervals(
                shown.loc[shown["routers"] == routers, ["series", "at", "mean", "low", "high"]],
                list(looks.values()),
                MEASURES["selection_loss_pp"],
                across="Replicate",
                title=title,
                domain=domain,
                reference=overall,
            )
            for routers, title in titles.items()
        ],
        f"The dashed line is the mean over all probes and splits, {pp(overall, 2)}. "
        f"{common.PAIR} {common.WHISKERS} "
        "The replicates share their splits, so fresh intervals can cover more often than 95%.",
    )
