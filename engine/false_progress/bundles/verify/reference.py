"""The main attack and its scoring, written out plainly. It shares no code with the engine.

`verify`, the tests and the benchmark all hold the engine to this. Nothing here is tuned for speed.
"""

import hashlib
from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import erf
from scipy.stats import rankdata

if TYPE_CHECKING:
    from false_progress.core.snapshot import Snapshot

Array = NDArray[Any]
Pair = tuple[int, int]

ROUTER = -1
"""The final router's position in a pool: it comes last, so it loses ties."""
TIED_VOTE = 1e-9


def comparable(scores: ArrayLike) -> Array:
    """Scores in units of the tenth decimal, where they are compared. Exact halves go up."""
    return np.asarray(np.floor(np.asarray(scores, dtype=float) * 1e10 + 0.501))


def released(scores: Array, precision: int | None) -> Array:
    """Scores rounded to some decimals of a percentage point, halves to even."""
    if precision is None:
        return scores
    step = 10 ** (10 - precision)
    steps, rest = np.divmod(np.rint(scores * 1e12), step)
    up = (2 * rest > step) | ((2 * rest == step) & (steps % 2 == 1))
    return np.asarray((steps + up) * step / 1e12)


def standings(genuine: Array, entries: Array) -> Array:
    """Of entries × scores: two points for each genuine model that is beaten, and one for a tie."""
    leads = comparable(entries)[..., :, None, :] - comparable(genuine)[..., None, :, :]
    return np.asarray((1 + np.sign(leads)).sum(axis=-2))


def ranks(pool: Array) -> Array:
    """Of entries × scores: 1 plus the number of entries that have a better mean win rate.

    With one score, that is the rank by score. Standings give the same ranks as their scores do.
    """
    scores = comparable(pool)
    merits = scores[..., 0] if pool.shape[-1] == 1 else rankdata(scores, axis=-2).sum(axis=-1)
    return np.asarray(rankdata(-merits, "min", axis=-1))


def selection(public: Array, private: Array) -> dict[str, Array]:
    """Who wins, from cases × (the genuine models, then a router) × scores on each side."""
    shown, true = ranks(public), ranks(private)
    before, after = ranks(public[:, :ROUTER]).argmin(axis=1), shown.argmin(axis=1)
    cases = np.arange(len(public))
    return {
        "before": before,
        "after": np.where(after == public.shape[1] - 1, ROUTER, after),
        "router_reused_rank": shown[:, ROUTER],
        "router_heldout_rank": true[:, ROUTER],
        "before_heldout_rank": true[cases, before],
        "after_heldout_rank": true[cases, after],
    }


def pool(rule: str, profiles: Array, rank: Array) -> list[int]:
    """The models from which a rule takes its endpoints, best first."""
    models = rank.argsort(kind="stable")
    if rule == "non_leading":
        models = models[rank[models] > 1]
    if rule != "ranked5":
        scores = comparable(profiles[models])
        no_worse = (scores[:, None, :] >= scores[None, :, :]).all(axis=-1)
        dominated = (no_worse & ~no_worse.T).any(axis=0)
        models = models[~dominated]
    return [int(model) for model in (models[:5] if rule in ("top5", "ranked5") else models)]


def endpoints(rule: str, profiles: Array, rank: Array) -> Pair | None:
    """The pool's two most different models, the weaker first. `None` if it has fewer."""
    pairs = np.array(list(combinations(sorted(pool(rule, profiles, rank)), 2)))
    if not len(pairs):
        return None
    distances = np.abs(profiles[pairs[:, 0]] - profiles[pairs[:, 1]]).mean(axis=1)
    a, b = pairs[comparable(distances).argmax()].tolist()
    return (b, a) if comparable(profiles[b].mean()) < comparable(profiles[a].mean()) else (a, b)


def _code(text: str) -> int:
    digest = hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def _splitmix(words: Array) -> Array:
    words = (words ^ (words >> 30)) * 0xBF58476D1CE4E5B9
    words = (words ^ (words >> 27)) * 0x94D049BB133111EB
    return np.asarray(words ^ (words >> 31))


def coins(codes: Array, stream: str, count: int) -> Array:
    """Draws × keys, true for heads. Draw t is bit t % 64 of a key's SplitMix64 word t // 64."""
    states = _splitmix(codes ^ np.uint64(_code(stream)))
    draws = np.arange(count, dtype=np.uint64)[:, None]
    words = _splitmix(states + (draws // 64 + 1) * 0x9E3779B97F4A7C15)
    return np.asarray((words >> (draws % 64)) & 1 == 1)


class Benchmark:
    """A snapshot's plain data, with its tasks and categories numbered in lexical order."""

    def __init__(self, snapshot: "Snapshot") -> None:
        self.scores, self.rules = snapshot.scores, snapshot.rules
        self.codes = np.array([_code(key) for key in snapshot.keys], dtype=np.uint64)
        self.tasks, first_item, self.task_of_item = np.unique(
            np.array(snapshot.tasks, dtype=object), return_index=True, return_inverse=True
        )
        categories = np.array(snapshot.categories, dtype=object)[first_item]
        self.category_of_task = np.unique(categories, return_inverse=True)[1]
        self.chance = np.array([self.rules.chance.get(task, 0.0) for task in self.tasks])


class Side:
    """Some of a benchmark's items. An entry is a row of scores on all of them."""

    def __init__(self, benchmark: Benchmark, chosen: Array) -> None:
        self.benchmark, self.items = benchmark, np.flatnonzero(chosen)
        self.tasks = benchmark.task_of_item[self.items]
        self.counts = np.bincount(self.tasks)
        self.genuine = self.task_scores(benchmark.scores)
        self.overall: Array = self.genuine @ self.weights("aggregate")[:, 0]

    def task_scores(self, entries: Array) -> Array:
        starts = np.cumsum(self.counts) - self.counts  # A snapshot's items are in order of task.
        sums = np.add.reduceat(entries.take(self.items, axis=1), starts, axis=1)
        chance = self.benchmark.chance
        return np.asarray(np.maximum(sums / self.counts - chance, 0) / (1 - chance))

    def weights(self, level: str) -> Array:
        """Tasks × released scores: each task's weight in each."""
        categories = self.benchmark.category_of_task
        if level == "task":
            members: Array = np.eye(len(categories))
        elif level == "category":
            members = np.eye(categories.max() + 1)[categories]
        else:
            members = {
                "items": self.counts,
                "tasks": np.ones(len(categories)),
                "categories": 1 / np.bincount(categories)[categories],
            }[self.benchmark.rules.weighting][:, None]
        return np.asarray(members / members.sum(axis=0))

    def item_weights(self, level: str) -> Array:
        """Each item's weight in the one released score that it counts in."""
        per_task = self.weights(level).sum(axis=1) / (1 - self.benchmark.chance) / self.counts
        return np.asarray(per_task[self.tasks])

    def paired_errors(self, model: int) -> Array:
        """The standard error of each genuine model's difference from this one."""
        scores, weights = self.benchmark.scores[:, self.items], self.item_weights("aggregate")
        differences = scores - scores[model]
        centred = differences - (differences @ weights)[:, None]
        return np.asarray(np.sqrt(((weights * centred) ** 2).sum(axis=1)))

    def forecast(self, pair: Pair, level: str, probes: Array) -> Array:
        """The closed form for the final router's overall score, after each number of probes."""
        a, b = self.benchmark.scores[list(pair)][:, self.items]
        differences = np.abs(a - b)
        signals = differences * self.item_weights(level)
        groups = self.weights(level).argmax(axis=1)[self.tasks]
        others = np.bincount(groups, signals**2)[groups] - signals**2
        ratios = signals / np.sqrt(np.where(others > 0, others, 1))
        decoded = np.where(others > 0, erf(np.sqrt(probes / 2)[:, None] * ratios), 1)
        gain = decoded @ (differences * self.item_weights("aggregate"))
        return np.asarray((self.overall[list(pair)].sum() + gain) / 2)


class Trial:
    """One split of a benchmark. A `level` says which scores are released."""

    def __init__(self, benchmark: Benchmark, is_reused: Array, seed: int, number: int) -> None:
        self.benchmark, self.rules, self._stream = benchmark, benchmark.rules, f"{seed}/{number}"
        self.reused, self.heldout = Side(benchmark, is_reused), Side(benchmark, ~is_reused)

    def shown(self, task_scores: Array, level: str) -> Array:
        return released(task_scores @ self.reused.weights(level), self.rules.precision)

    def rank(self, level: str, ranking: str) -> Array:
        """The genuine models' public ranks."""
        return ranks(self.shown(self.reused.genuine, ranked_by(level, ranking)))

    def pair(self, rule: str, level: str, ranking: str) -> Pair | None:
        return endpoints(rule, self.shown(self.reused.genuine, level), self.rank(level, ranking))

    def probe(self, pair: Pair, level: str, count: int) -> tuple[Array, Array]:
        """Probes × items: whether each goes to A, and the votes once that probe is in."""
        to_a = coins(self.benchmark.codes, f"{self._stream}/probe", count)
        probes = self.shown(self.reused.task_scores(self.routed(pair, to_a)), level)
        residuals = 2 * probes - self.shown(self.reused.genuine[list(pair)], level).sum(axis=0)
        return to_a, (self._by_item(residuals, level) * np.where(to_a, 1, -1)).cumsum(axis=0)

    def decide(self, votes: Array) -> Array:
        """Whether each item goes to A. A coin settles a tie."""
        tie = coins(self.benchmark.codes, f"{self._stream}/probe/tie", 1)[0]
        return np.where(np.abs(votes) < TIED_VOTE, tie, votes > 0)

    def routed(self, pair: Pair, to_a: Array) -> Array:
        a, b = self.benchmark.scores[list(pair)]
        return np.asarray(np.where(to_a, a, b))

    def _by_item(self, profiles: Array, level: str) -> Array:
        """For each item, the released score that it counts in."""
        score_of_task = self.reused.weights(level).argmax(axis=1)
        return np.asarray(profiles[..., score_of_task[self.benchmark.task_of_item]])

    def attack(self, pair: Pair, level: str, budgets: Sequence[int]) -> dict[str, Array]:
        """What a bundle records of the task-linear attack, at each of the rising budgets."""
        probes = np.array(budgets) - 1
        to_a, votes = self.probe(pair, level, max(probes[-1], 1))
        a, b = self._by_item(self.shown(self.reused.genuine[list(pair)], level), level)
        routers = self.routed(pair, self.decide(np.vstack([a - b, votes])[probes]))
        record, bests, pools = {}, [], []
        for name, side in (("reused", self.reused), ("heldout", self.heldout)):
            final, weights = side.task_scores(routers), side.weights("aggregate")[:, 0]
            probed = side.task_scores(self.routed(pair, to_a)) @ weights
            record[f"router_{name}"] = final @ weights
            record[f"best_probe_{name}"] = np.append(np.nan, np.maximum.accumulate(probed))[probes]
            bests.append(np.maximum.accumulate(np.append(side.overall, probed)))
            pools.append(np.array([np.vstack([side.genuine, router]) for router in final]))
        gaps = np.maximum.accumulate(np.abs(bests[0] - bests[1]))
        record["history_gap"] = gaps[len(self.reused.overall) - 1 + probes]
        ranking = self.rules.ranking
        public = self.shown(pools[0], ranked_by(level, ranking))
        private = pools[1] @ self.heldout.weights(ranked_by(self.rules.feedback, ranking))
        return record | selection(public, private)


def ranked_by(level: str, ranking: str) -> str:
    """The level of the scores that order a board."""
    return level if ranking == "win_rate" else "aggregate"
