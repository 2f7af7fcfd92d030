"""Our figures beside the original study's. Theirs are always series of their own, named so."""

import pandas as pd

from false_progress.pages.charts.curves import Curves
from false_progress.pages.charts.intervals import Intervals
from false_progress.pages.charts.panel import Series
from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES
from false_progress.pages.wording import percent, pp, some_of
from false_progress.plumbing.resources import resource
from false_progress.plumbing.text import counted
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.site.figures import common, richness
from false_progress.site.figures.common import LOSS
from false_progress.site.results import HEADLINE, Results, SnapshotResults, series_of

_THEIRS = common.dashed("Published by Allouah, Duchi and Koyejo")
_CREDIT = "Published figures: Allouah, Duchi and Koyejo (2026)."
_REPLICATES_SHOWN = 12


class Pair:
    """A snapshot of the original study: its published rows, and any results of ours."""

    def __init__(self, name: str, theirs: pd.DataFrame, ours: SnapshotResults | None) -> None:
        self.source, self.theirs, self.ours = CATALOG[name], theirs, ours
        self.name = self.source.title.partition(" (")[0]  # The brackets are about our snapshot.
        self.data = "same data" if self.source.same_as_original else "different data"
        self.headline = theirs[theirs["submissions"] == HEADLINE].iloc[0]
        self.sets = None
        """Our mean under each single set of probes, if those have a spread."""
        if ours and ours.bundle.has("variance.csv"):
            fixed = _replicates(ours, "fixed").dropna(subset="mean")
            if fixed["mean"].std() > 0:
                self.sets = fixed
                distance = abs(self.headline[LOSS] - fixed["mean"].mean())
                self.deviations = distance / fixed["mean"].std()
                self.agrees = self.deviations < 2

    @property
    def verdict(self) -> str:
        if not self.ours:
            return "not run"
        if self.sets is not None:
            return f"same data: {'within' if self.agrees else 'outside'} the spread over probe sets"
        ours = self.ours.at(LOSS)
        if self.headline["low"] > 0 and ours.side < 1:
            return f"{self.data}: the published harm does not appear"
        size = "larger" if ours.mean > self.headline[LOSS] else "smaller"
        return f"{self.data}: our loss is {size}"

    def panel(self, metric: str) -> Curves:
        ends = ["low", "high"] if metric == LOSS else []
        rows = self.theirs[["submissions", metric, "trials", *ends]]
        rows = rows.rename(columns={"submissions": "at", metric: "mean"})
        estimates = self.ours.curve(metric) if self.ours else []
        if metric == "score_gap_pp":
            level = pd.DataFrame([{"at": 0, "mean": self.headline["no_attack_gap_pp"]}])
            rows = pd.concat([level, rows])
            estimates = self.ours.curve(metric, attack="none") + estimates if self.ours else []
        rows = rows.assign(series=_THEIRS.name)
        look = Series("Ours", series_of(self.source.name).colour)
        if self.ours:
            rows = pd.concat([common.rows({look: estimates}), rows])
        title = f"{self.name}: {self.data if self.ours else 'theirs only'}"
        return Curves(rows, [look, _THEIRS], MEASURES[metric], title=title)


def published(file: str) -> pd.DataFrame:
    return pd.read_csv(resource("results") / f"published/published_{file}.csv", encoding="utf-8")


def pairs(results: Results) -> list[Pair]:
    table = pd.concat([published("curves"), published("terminal_bench_4")])
    theirs = dict(iter(table.groupby("benchmark")))
    ours = {one.name: one for one in results.having("main")}
    return [Pair(name, theirs[name], ours.get(name)) for name in CATALOG if name in theirs]


def _replicates(one: SnapshotResults, routers: str) -> pd.DataFrame:
    table = one.table("variance.csv")
    return table[table["routers"] == routers]


def replication_selection_loss(results: Results) -> Figure:
    both = pairs(results)
    ours = Results(pair.ours for pair in both if pair.ours)
    theirs = sum(pair.headline["low"] > 0 for pair in both)
    rerun = f", and ours on {ours.at(LOSS).above.share}" if ours else ""
    return Figure(
        "replication-selection-loss",
        f"At {HEADLINE} submissions the published loss is above zero on "
        f"{some_of(theirs, len(both))}{rerun}",
        "Selection loss. Where the models and items differ, the curves need not agree.",
        [pair.panel(LOSS) for pair in both],
        f"Each panel has its own scale. {common.CURVES}",
        f"{Figure.source} {_CREDIT}",
    )


def replication_score_gap(results: Results) -> Figure:
    both = pairs(results)
    wider = sum(pair.headline["score_gap_pp"] > pair.headline["no_attack_gap_pp"] for pair in both)
    return Figure(
        "replication-score-gap",
        f"At {HEADLINE} submissions the published score gap exceeds its no-attack level on "
        f"{some_of(wider, len(both))}",
        "Score gap, theirs and ours. Level lines are the gaps with no attack.",
        [pair.panel("score_gap_pp") for pair in both],
        f"Each panel has its own scale. The published gaps have no intervals. {common.CURVES}",
        f"{Figure.source} {_CREDIT}",
    )


def published_livebench_richness(results: Results) -> Figure:
    table = published("livebench_richness").rename(columns={LOSS: "mean"})
    early = table[table["submissions"] == 4].set_index("scores_returned")["mean"].sort_index()
    return Figure(
        "published-livebench-richness",
        f"Published: after 4 submissions on LiveBench, the loss is {pp(early.iloc[0])} with "
        f"{counted(early.index[0], 'score')} and {pp(early.iloc[-1])} with {early.index[-1]}",
        "The original authors’ richness study. None of these figures is ours.",
        [richness.panel(table, LOSS)],
        f"{richness.RANGES} Hollow points are the static router.",
        _CREDIT,
    )


def router_variance(one: SnapshotResults) -> Figure:
    fixed, fresh = (_replicates(one, kind).dropna(subset="mean") for kind in ("fixed", "fresh"))
    looks = Series("Misses it", "ink", "cross"), common.own(one, "Covers the overall mean")
    shown = pd.concat([fixed, fresh]).query(f"replicate < {_REPLICATES_SHOWN}")
    shown["at"] = [f"Replicate {number + 1}" for number in shown["replicate"]]
    shown["series"] = [looks[int(covers)].name for covers in shown["covers"]]
    titles = {"fixed": "One set of probes for all trials", "fresh": "Fresh probes in each trial"}
    panels = [
        Intervals(
            shown.loc[shown["routers"] == routers, ["series", "at", "mean", "low", "high"]],
            looks[::-1],
            MEASURES[LOSS],
            across="Replicate",
            title=title,
            domain=(min(shown["low"].min(), 0), max(shown["high"].max(), 1)),
            reference=fixed["mean"].mean(),
        )
        for routers, title in titles.items()
    ]
    return Figure(
        f"{one.name}-router-variance",
        f"With one set of probes, {percent(fixed['covers'].mean())} of intervals cover the "
        f"overall mean; with fresh probes, {percent(fresh['covers'].mean())} do",
        f"{one.title}. Mean selection loss at {HEADLINE} submissions, in the first "
        f"{shown['replicate'].nunique()} of {len(fixed)} replicates of the study.",
        panels,
        f"The dashed line is the mean over all probes and splits. {common.PAIR} {common.WHISKERS} "
        "The replicates share their splits, so fresh intervals can cover more often than 95%.",
    )
