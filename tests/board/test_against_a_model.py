"""Random seasons, beside a plain model of the board that works everything out afresh each time."""

import json
import math
from collections import Counter
from dataclasses import dataclass, field, replace
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from false_progress import CapReachedError, Season

CATEGORY = {"algebra": "maths", "geometry": "maths", "Total": "words"}
NAMES = [
    "#1",
    "Total",
    "successes",
    "trials",
    "=1+1",
    "a,b;c",
    "<b>",
    "score",
    "模型",
    "same",
    "same",
]
TEAMS = {"Team A": ["TeamA", "team  a", "Team\u200d A", "Team \u0410"], "B": ["b"], "7": ["\uff17"]}
POLICIES = ["task", "category", "aggregate", "rounding:5", "ladder:1", "stair:0.5"]
WITH_FRESH = ["guarded:0.5:20", "sealed:20", "guarded:1:20:category"]


@dataclass
class Model:
    """Entries are dicts, whose `row` maps items to fractions. Items map ids to tasks."""

    rules: SimpleNamespace
    policy: str
    open: dict
    fresh: dict
    existing: list
    entries: list = field(default_factory=list)
    used: Counter = field(default_factory=Counter)
    marks: list = field(default_factory=list)

    def task_weights(self, items):
        sizes = Counter(items.values())
        siblings = Counter(CATEGORY[task] for task in sizes)
        weights = {
            task: {"items": size, "tasks": 1, "categories": 1 / siblings[CATEGORY[task]]}[
                self.rules.weighting
            ]
            for task, size in sizes.items()
        }
        return {task: weight / sum(weights.values()) for task, weight in weights.items()}

    def mean(self, entry, items, task):
        return fmean(entry["row"][item] for item in items if items[item] == task)

    def task_score(self, entry, items, task):
        chance = self.rules.chance.get(task, 0)
        return max(self.mean(entry, items, task) - chance, 0) / (1 - chance)

    def overall(self, entry, items):
        weights = self.task_weights(items)
        return sum(weights[task] * self.task_score(entry, items, task) for task in weights)

    def shown(self, score):
        decimals = 2 if self.rules.precision is None else self.rules.precision
        step = 0.05 if self.policy == "rounding:5" else 10 ** -(decimals + 2)
        return round(round(round(score / step, 7)) * step, 12)

    def step(self, entry, leader, items):
        kind, _, rest = self.policy.partition(":")
        if kind not in ("ladder", "stair", "guarded"):
            return -math.inf
        sizes, weights = Counter(items.values()), self.task_weights(items)
        weight = {
            item: weights[task] / sizes[task] / (1 - self.rules.chance.get(task, 0))
            for item, task in items.items()
        }
        lead = {item: entry["row"][item] - leader["row"][item] for item in items}
        mean = sum(weight[item] * lead[item] for item in items)
        paired = math.hypot(*(weight[item] * (lead[item] - mean) for item in items))
        paired *= math.sqrt(len(items) / (len(items) - 1))
        means = {task: self.mean(leader, items, task) for task in sizes}
        own = math.hypot(*(weight[i] * (leader["row"][i] - means[items[i]]) for i in items))
        return float(rest.split(":")[0]) * (paired if kind == "ladder" else max(paired, own))

    def board(self):
        """The champion, and each entry's released overall score."""
        items = self.fresh if self.policy.startswith("guarded") else self.open
        able = [entry for entry in self.existing if entry["row"].keys() >= items.keys()]
        leader = max(able, key=lambda entry: self.shown(self.overall(entry, items)))
        told = {e["number"]: self.shown(self.overall(e, self.open)) for e in self.everyone}
        for entry in self.entries:
            ours, theirs = self.overall(entry, items), self.overall(leader, items)
            is_ahead = self.shown(ours) > self.shown(theirs)
            if is_ahead and ours - theirs > self.step(entry, leader, items) + 1e-10:
                leader = entry
            elif self.policy.startswith(("ladder", "stair")):
                told[entry["number"]] = None
        champion = leader["number"], self.shown(self.overall(leader, items))
        return None if self.policy.startswith("sealed") else champion, told

    @property
    def everyone(self):
        return self.existing + self.entries

    def finalists(self):
        if not self.fresh:
            return []
        chosen = {entry["team"]: entry for entry in self.entries}
        chosen |= {entry["team"]: entry for entry in self.marks if entry in self.entries}
        scored = [entry for entry in self.existing if entry["row"].keys() >= self.fresh.keys()]
        return sorted([*scored, *chosen.values()], key=lambda entry: entry["number"])

    def check(self, board):
        champion, told = self.board()
        assert champion == (
            board["champion"] and (board["champion"]["number"], board["champion"]["score"])
        )
        listed = {entry["number"]: entry for entry in board["entries"]}
        assert {number: entry["overall"] for number, entry in listed.items()} == told
        for entry in self.everyone:
            public, score = listed[entry["number"]], told[entry["number"]]
            assert all(public[key] == entry.get(key) for key in ("name", "team", "date"))
            better = [
                other for other in told.values() if None not in (other, score) and other > score
            ]
            assert public["place"] == (None if score is None else 1 + len(better))
            assert public["finalist"] == (entry in self.finalists())
            if self.policy in ("task", "rounding:5", "guarded:0.5:20", "sealed:20"):
                assert public["scores"] == {
                    task: self.shown(self.task_score(entry, self.open, task)) for task in CATEGORY
                }
        assert {
            t["team"]: t["submissions"] for t in board["teams"] if t["submissions"]
        } == self.used
        assert board["submissions_left"] == (0 if board["closed"] else 12 - self.used.total())
        assert (board["items"], board["guarded_items"]) == (len(self.open), len(self.fresh))


class Maintainer:
    def __init__(self, seed, folder):
        self.random, self.folder, self.spelled, self.last = (
            np.random.default_rng(seed),
            folder,
            {},
            3,
        )
        self.is_binary = self.pick([True, False])
        self.rules = SimpleNamespace(
            weighting=self.pick(["items", "tasks", "categories"]),
            precision=self.pick([None, 0, 1, 4]),
            chance=self.pick([{}, {"algebra": 0.25}]),
            score_range=self.pick([None, (-2.0, 6.0)]),
            lower_is_better=self.pick([False, True]),
        )

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def items(self, prefix):
        sizes = {task: self.random.integers(9, 15) for task in CATEGORY}
        return {f"{prefix}{task[0]}{n}": task for task in sizes for n in range(sizes[task])}

    def row(self, items):
        trials = 1 if self.is_binary else 4
        scores = self.random.binomial(trials, self.random.uniform(0.3, 0.9), len(items)) / trials
        return dict(zip(items, scores.tolist(), strict=True))

    def on_scale(self, entry, items):
        low, high = self.rules.score_range or (0, 1)
        best, worst = (low, high) if self.rules.lower_is_better else (high, low)
        return {item: worst + entry["row"][item] * (best - worst) for item in items}

    def fresh_table(self, entries, names, fresh):
        for entry in entries:
            entry["row"] |= self.row(fresh)
        rows = [
            (name, item, fresh[item], score)
            for name, entry in zip(names, entries, strict=True)
            for item, score in self.on_scale(entry, fresh).items()
        ]
        return pd.DataFrame(rows, columns=["model", "item", "task", "score"]) if fresh else None

    def first_season(self):
        policy, opened, names = self.pick(POLICIES + WITH_FRESH * 2), self.items("q"), list("xyz")
        fresh = self.items("g") if policy in WITH_FRESH else {}
        existing = [
            {"number": n, "name": x, "row": self.row(opened)} for n, x in enumerate(names, 1)
        ]
        labels = {"task": opened, "category": {item: CATEGORY[opened[item]] for item in opened}}
        table = pd.DataFrame(labels | {entry["name"]: entry["row"] for entry in existing})
        table.to_csv(self.folder / "scores.csv", index_label="item")
        # No option gives chance levels, so the table poses as one that a closed board wrote.
        saved = {"format": "false-progress season export", "format_version": 1, "board": "0"}
        saved |= {"tables": ["scores.csv"], "rules": vars(self.rules)}
        (self.folder / "rules.json").write_text(json.dumps(saved))
        season = Season.start(
            self.folder / "1",
            self.folder / "scores.csv",
            policy=policy,
            guarded=self.fresh_table(existing, names, fresh),
            max_submissions=12,
            max_per_team=5,
        )
        return season, Model(self.rules, policy, opened, fresh, existing)

    def next_season(self, model):
        policy, names = self.pick(POLICIES + WITH_FRESH * 2), []
        for entry in model.everyone:
            name = entry["name"]
            names.append(f"{name} #{entry['number']}" if name in names else name)
        fresh = self.items("h") if policy in WITH_FRESH else {}
        # A model called Total must be listed as one. Otherwise the first gets no fresh scores.
        models, first = (names, 0) if "Total" in names else (None, 1)
        guarded = self.fresh_table(model.everyone[first:], names[first:], fresh)
        season = Season.start(
            self.folder / "2",
            previous=self.folder / "1",
            policy=policy,
            guarded=guarded,
            models=models,
        )
        return season, Model(self.rules, policy, model.open | model.fresh, fresh, model.everyone)

    def submit(self, season, model, answers):
        team = self.pick(list(TEAMS))
        typed, id = self.pick([team, *TEAMS[team]]), f"{team}/{self.random.integers(12)}"
        entry = {"number": self.last + 1, "name": self.pick(NAMES), "id": id}
        entry |= {"row": self.row(model.open | model.fresh), "date": f"2025-03-{self.last:02}"}
        is_final = bool(model.fresh) and self.random.random() < 0.25
        given = {key: entry[key] for key in ("name", "id", "date")}
        given |= {"scores": self.on_scale(entry, model.open), "team": typed, "final": is_final}
        given |= {"guarded": self.on_scale(entry, model.fresh) or None}
        entry["team"] = self.spelled.get(team, " ".join(typed.split()))
        if id in answers:
            assert season.submit(**given) == answers[id] | {"repeat": True}
        elif model.used.total() == 12 or model.used[entry["team"]] == 5:
            with pytest.raises(CapReachedError):
                season.submit(**given)
            return
        else:
            answers[id], self.last, self.spelled[team] = (
                season.submit(**given),
                self.last + 1,
                entry["team"],
            )
            model.entries.append(entry)
            model.used[entry["team"]] += 1
            champion, told = model.board()
            assert answers[id]["overall"] == told[self.last]
            assert answers[id]["leads"] == (champion is not None and champion[0] == self.last)
        if is_final:
            model.marks += [each for each in model.entries if each["id"] == id]

    def play(self, season, model):
        answers = {}
        for action in self.random.choice(["submit", "withdraw", "void"], 16, p=[0.8, 0.1, 0.1]):
            if action == "submit":
                self.submit(season, model, answers)
            elif action == "withdraw" and len(model.existing) > 2:
                entry = self.pick(model.everyone)
                season.withdraw(number=entry["number"], reason="A slip")
                (model.entries if entry in model.entries else model.existing).remove(entry)
            elif action == "void":
                item = self.pick([*model.open, *model.fresh])
                season.void(item, reason="Broken")
                del (model.open if item in model.open else model.fresh)[item]
            model.check(season.show())

    def close(self, season, model, folder):
        board = season.close(folder)
        model.check(board)
        if model.fresh:
            winner = max(model.finalists(), key=lambda e: round(model.overall(e, model.fresh), 10))
            assert board["winner"]["number"] == winner["number"]
            assert board["winner"]["score"] == model.shown(model.overall(winner, model.fresh))
        else:
            assert board["winner"] == board["champion"]
        for entry in board["entries"]:
            if entry["final_place"]:
                assert entry["final_place_low"] <= entry["final_place"] <= entry["final_place_high"]
        assert (
            json.loads((season.page(self.folder / "page").parent / "board.json").read_bytes())
            == board
        )
        items = model.open | model.fresh
        exported = Season.start(f"{folder}-again", folder / "scores.csv", policy="task").show()
        scored = [entry for entry in model.everyone if entry["row"].keys() >= items.keys()]
        plain = replace(model, policy="task")
        assert sorted(entry["overall"] for entry in exported["entries"]) == sorted(
            plain.shown(plain.overall(entry, items)) for entry in scored
        )


@pytest.mark.filterwarnings("ignore:.*(lopsided|no guarded scores)")
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 24))]
)
def test_two_random_seasons_go_as_the_model_says(seed, tmp_path):
    maintainer = Maintainer(seed, tmp_path)
    season, model = maintainer.first_season()
    maintainer.play(season, model)
    maintainer.close(season, model, tmp_path / "first")
    season, model = maintainer.next_season(model)
    maintainer.play(season, model)
    maintainer.close(season, model, tmp_path / "second")
