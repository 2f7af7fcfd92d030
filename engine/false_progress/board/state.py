"""The one state of a live board. `Leaderboard` keeps it in JSON, and `Season` in the board file."""

import hashlib
import secrets
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from msgspec import Struct

from false_progress.board.secret_coins import SecretCoins
from false_progress.core.arithmetic import Floats, Ints
from false_progress.core.attack.board import Feedback, Releases
from false_progress.core.coins import Coins, key_codes
from false_progress.core.entries import Entries
from false_progress.core.policies import KINDS, Plain
from false_progress.core.rules import Layout, Rules
from false_progress.core.sampling import draw_halves
from false_progress.core.scoring import Scorer
from false_progress.core.snapshot import Snapshot
from false_progress.core.step import Part, Policy
from false_progress.errors import InputError, Option
from false_progress.extend.policy import as_policy
from false_progress.plumbing import limits, values
from false_progress.plumbing.user_code import restore_state, state_text

PRECISION = 2
"""Unless the rules name one. All of a score's digits can be decoded to every task's count."""


class Items(Struct, frozen=True):
    """The labels of some items."""

    tasks: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    """A `Leaderboard` has none, and need have no keys."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Items":
        return cls(snapshot.tasks, snapshot.categories, snapshot.keys, snapshot.items)

    def __len__(self) -> int:
        return len(self.tasks)

    def __getitem__(self, chosen: Ints) -> "Items":
        """Those at some rising positions."""
        if len(chosen) == len(self):
            return self
        positions, kept = chosen.tolist(), []
        for labels in (self.tasks, self.categories, self.keys, self.ids):
            kept.append(tuple([labels[at] for at in positions]) if labels else ())
        return Items(*kept)

    def layout(self, rules: Rules) -> Layout:
        tasks = set(self.tasks)
        chance = {task: level for task, level in rules.chance.items() if task in tasks}
        return Layout(self.tasks, self.categories, replace(rules, chance=chance))

    def scorer(self, rules: Rules) -> Scorer:
        """For rows that have been sorted by task."""
        layout = self.layout(rules)
        return Scorer(layout, np.sort(layout.task_of_item))


class SavedPolicy(Struct, frozen=True):
    """A built-in policy. For a user's own, the nearest built-in one, and the name of theirs."""

    kind: str
    settings: dict[str, Any]
    own: str | None = None

    @classmethod
    def of(cls, policy: Policy) -> "SavedPolicy":
        base: Any = next((kind for kind in type(policy).mro() if kind in KINDS.values()), Plain)
        settings = {each.name: np.array(getattr(policy, each.name)).item() for each in fields(base)}
        return cls(base.kind, settings, None if type(policy) is base else policy.name)

    @property
    def built_in(self) -> Policy:
        return KINDS[self.kind](**self.settings)

    def load(self, given: object) -> Policy:
        """A file holds no code, so a user's own policy must be given again."""
        policy = self.built_in if given is None else as_policy(given)
        if SavedPolicy.of(policy) == self:
            return policy
        if self.own:
            raise InputError(f"The board needs its own policy, {self.own}, as ", Option("policy"))
        raise InputError(f"Its policy is {self.built_in.name}, so leave out ", Option("policy"))


class Setup(Struct, frozen=True):
    """What is fixed when a board starts. A row of scores has the open items, then the fresh."""

    policy: SavedPolicy
    rules: Rules
    open: Items
    fresh: Items
    key: str
    """The secret behind its noise."""
    halves: tuple[tuple[int, ...], ...]
    """The columns of each half, under a policy that uses them."""
    max_submissions: int | None

    @classmethod
    def new(
        cls,
        policy: Policy,
        rules: Rules,
        opened: Items,
        fresh: Items,
        max_submissions: int | None,
        seed: int | None = None,
    ) -> "Setup":
        if len(fresh) < policy.fresh_items:
            raise InputError(
                f"The policy {policy.name} needs {policy.fresh_items:,} guarded items, and there "
                f"are {len(fresh):,}. Add items, or test that number with a report and name it."
            )
        if max_submissions is not None:
            max_submissions = limits.whole_number("max_submissions", max_submissions, 1, 10**12)
        key = secrets.randbits(128)
        if seed is not None:
            key = limits.whole_number("seed", seed, 0, 2**128)
        if rules.precision is None:
            rules = replace(rules, precision=PRECISION)
        halves = deal(policy, opened, SecretCoins(key, 0, "halves"))
        return cls(SavedPolicy.of(policy), rules, opened, fresh, str(key), halves, max_submissions)


def require_guarded(policy: Policy, option: str, given: object) -> None:
    """Guarded scores go with a policy that has fresh items, and with no other."""
    if (given is not None) != bool(policy.fresh_items):
        advice = "needs guarded items: give" if given is None else "has no guarded items: leave out"
        raise InputError(f"The policy {policy.name} {advice} ", Option(option), ".")


def deal(policy: Policy, items: Items, coins: Coins) -> tuple[tuple[int, ...], ...]:
    """The columns of the two halves, if the policy has halves."""
    if policy.profiled == "open":
        return ()
    task_of_item = items.layout(Rules()).task_of_item
    order = task_of_item.argsort(kind="stable")
    codes = key_codes(items.keys or map(str, range(len(items))))[order]
    return tuple(
        tuple(order[half].tolist()) for half in draw_halves(codes, task_of_item[order], coins)
    )


class Progress(Struct, frozen=True):
    """What changes with each entry: the policy's state, as it is saved."""

    entries: int
    existing: int
    leader: int = 0
    """Its number, from 1."""
    name: str | None = None
    shown: float | None = None
    row: bytes | None = None
    """Its scores on the items that rank, as little-endian doubles, if the policy keeps them."""
    memory: str | None = None


class BoardState:
    """A policy on its items, with all that it remembers."""

    def __init__(self, setup: Setup, policy: Policy, void: Collection[int] = ()) -> None:
        self.setup, self.policy, self._void, self._key = setup, policy, sorted(void), int(setup.key)
        sides = {part: self._side(part) for part in {policy.profiled, policy.ranked}}
        self._profiler, self._profiled = sides[policy.profiled]
        self.ranker, self.ranked = sides[policy.ranked]
        self.state, self.existing = policy.start(), 0
        self.leader_name: str | None = None

    def columns(self, part: Part) -> Ints:
        """Where a row has the items of one set that still count."""
        size = len(self.setup.open)
        if part == "open":
            columns = np.arange(size)
        elif part == "fresh":
            columns = size + np.arange(len(self.setup.fresh))
        else:
            columns = np.sort(self.setup.halves[0 if part == "first_half" else 1])
        return np.setdiff1d(columns, self._void, assume_unique=True)

    def items(self, part: Part) -> Items:
        if part == "fresh":
            return self.setup.fresh[self.columns(part) - len(self.setup.open)]
        return self.setup.open[self.columns(part)]

    def _side(self, part: Part) -> tuple[Scorer, Ints]:
        """The scorer of one set, and the columns that it takes, which are in order of task."""
        scorer = self.items(part).scorer(self.setup.rules)
        return scorer, self.columns(part)[scorer.layout.task_of_item.argsort(kind="stable")]

    @property
    def champion(self) -> dict[str, Any] | None:
        """Its name and its released score."""
        if not (self.state.count and self.policy.has_champion):
            return None
        return {"name": self.leader_name, "score": round(self.state.shown, 12)}

    def open(self, names: Sequence[str], numbers: Sequence[int], rows: Floats) -> list[Feedback]:
        """Enter the existing models together."""
        policy = self.policy if self.state.memory is None else as_policy(self.state.memory)
        state, releases = policy.open(*self._entered(rows))
        self.state = state._replace(count=max(numbers), leader=numbers[state.leader] - 1)
        self.existing, self.leader_name = len(names), names[state.leader]
        return [self._feedback(releases, index) for index in range(len(names))]

    def step(self, name: str, number: int, row: Floats) -> Feedback:
        """If a user's policy fails, the board stays as it was."""
        before = self.state.copy()._replace(count=number - 1)
        self.state, releases = self.policy.step(before, *self._entered(row[None]))
        if releases.leads[0]:
            self.leader_name = name
        return self._feedback(releases, 0)

    def _entered(self, rows: Floats) -> tuple[Entries, Entries, Coins]:
        """The coins depend on the scores, so a restored backup cannot reuse an entry's noise."""
        profiled, ranked = rows[:, self._profiled], rows[:, self.ranked]
        digest = hashlib.sha256(np.hstack([profiled, ranked]).astype("<f8").tobytes()).hexdigest()
        coins = SecretCoins(self._key, 0, f"noise/{digest}")
        return Entries(self._profiler, profiled), Entries(self.ranker, ranked), coins

    def _feedback(self, releases: Releases, index: int) -> Feedback:
        """Beyond twelve decimals, float noise could tell of the scores behind a rounded one."""
        names = self.policy.grouping(self._profiler.layout).names
        profile, overall = releases.scores[index].round(12), releases.overall[index].round(12)
        # A user's policy gives NaN for what it withholds.
        scores = None
        if not np.isnan(profile).any():
            scores = dict(zip(names, profile.tolist(), strict=True))
        told = None if np.isnan(overall) else float(overall)
        leads = bool(releases.leads[index]) and self.policy.has_champion
        return Feedback(scores, told, leads, own_overall=told if releases.own[index] else None)

    def progress(self) -> Progress:
        state = self.state
        memory = None if state.memory is None else state_text(state.memory)
        if not state.count:
            return Progress(0, 0, memory=memory)
        row = None if state.row is None else state.row.astype("<f8").tobytes()
        leader, name = state.leader + 1, self.leader_name
        return Progress(state.count, self.existing, leader, name, state.shown, row, memory)

    def resume(self, saved: Progress) -> "BoardState":
        memory = self.state.memory
        if memory is not None and saved.memory is not None:
            restore_state(memory, saved.memory)
        if saved.entries:
            size = len(self.ranked)
            row = np.zeros(size) if saved.row is None else np.frombuffer(saved.row, "<f8")
            leader = Entries(self.ranker, values.item_scores("row", row, None, size)[None])
            shown = values.fractions("shown", saved.shown).item()
            seated = self.policy.seat(leader, 0, saved.leader - 1, shown)
            if seated.row is not None and saved.row is None:
                raise InputError("The leader's item scores are missing.")
            self.state = seated._replace(count=saved.entries, memory=memory)
        self.existing, self.leader_name = saved.existing, saved.name
        return self
