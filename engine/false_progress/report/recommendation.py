"""Which policy to run. It is chosen on one half of the trials, and confirmed on the other."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from false_progress.core.arithmetic import exceeds
from false_progress.core.policies import Plain, Rounding
from false_progress.core.rules import Layout, Level
from false_progress.core.step import Policy
from false_progress.extend.policy import UsersPolicy
from false_progress.plumbing import limits
from false_progress.report.findings import ItemsNeeded, Option, Recommendation
from false_progress.report.verdict import as_harm
from false_progress.studies import defence, designs, honest
from false_progress.studies.lifespan import COLUMNS, harms, lifespans
from false_progress.studies.matchups import Threat
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Setup, Tables

MULTIPLES = (2, 4, 8, 16, 32)
SIZING_TRIALS = 24
_ROUGH_SHARE = 8
_MOST_ITEMS = 100_000
_LEADER_ONLY_BELOW = 0.9
"""A user's policy counts as leader-only if it tells fewer of the entrants their own score."""


class Measured(NamedTuple):
    """The records of the candidates on the present items."""

    policies: Sequence[Policy]
    attacks: pd.DataFrame
    costs: pd.DataFrame
    learned: pd.DataFrame

    @classmethod
    def of(
        cls, runner: TrialRunner, policies: Sequence[Policy], attacks: pd.DataFrame, budget: int
    ) -> "Measured":
        """A policy that was stopped at its first submission gets only a rough honest cost."""
        played = attacks.groupby("policy")["submissions"].max()
        rough = [policy for policy in policies if played[policy.name] == 1 < budget]
        groups = [
            ([p for p in policies if p not in rough], 1),
            (rough, min(_ROUGH_SHARE, -(-runner.trials // 16))),
        ]
        costs = [honest.costs(runner, group, budget, every) for group, every in groups if group]
        learned = [honest.learned(runner, group, every) for group, every in groups if group]
        return cls(policies, attacks, pd.concat(costs), pd.concat(learned))

    def summary(self, setup: Setup, budget: int, trials: range | None = None) -> pd.DataFrame:
        def part(records: pd.DataFrame, each: int = 1) -> pd.DataFrame:
            return records if trials is None else records[(records["trial"] // each).isin(trials)]

        entrants = (part(self.costs, honest.REPLAYS_PER_TRIAL), part(self.learned))
        parts = [honest.summary(records, setup, "defence", budget) for records in entrants]
        return pd.concat(
            [defence.summary(part(self.attacks), setup, "defence"), *parts], ignore_index=True
        )


def open_level(present: Policy) -> Level:
    """A guarded design tells entrants as much as today, or else task scores."""
    return "task" if present.leader_only else present.level


def _option(policy: Policy, row: "pd.Series[float]", layout: Layout, told: float = 1) -> Option:
    built_in = not isinstance(policy, UsersPolicy)
    return Option(
        policy=policy.name,
        **row[COLUMNS].to_dict() | {"limited_by": None if row["at_least"] else row["limited_by"]},  # type: ignore[arg-type]
        level=policy.level,
        leader_only=policy.leader_only or (not built_in and told < _LEADER_ONLY_BELOW),
        guarded_items=policy.guarded_items,
        told_own_score=told,
        step_pp=policy.steps_pp(layout)[0],
        built_in=built_in,
        stateless=isinstance(policy, Plain | Rounding),
    )


class Advisor:
    def __init__(
        self, runner: TrialRunner, threat: Threat, measured: Measured, summary: pd.DataFrame
    ) -> None:
        """`summary` has all trials. Advice must not contradict it."""
        self._runner, self._threat, self._summary = runner, threat, summary
        self._policies = {policy.name: policy for policy in measured.policies}
        self._budget, self._setup, self._half = (
            threat.budgets[-1],
            Setup.of(runner),
            runner.trials // 2,
        )
        first, second = (
            measured.summary(self._setup, self._budget, trials)
            for trials in (range(self._half), range(self._half, runner.trials))
        )
        self._harm = harms(first, threat.tolerances).groupby("policy")["share"].max()
        self._first, self._second, self._all = map(self._options, (first, second, summary))
        self.tables: Tables = {}
        """Those of the search for a guarded design, if there was one."""

    def _options(self, summary: pd.DataFrame) -> dict[str, Option]:
        told = summary[summary["metric"] == "told_own_score"].set_index("policy")["mean"]
        layout, table = self._runner.snapshot.layout, lifespans(summary, self._threat.tolerances)
        return {
            row["policy"]: _option(self._policies[row["policy"]], row, layout, told[row["policy"]])
            for _, row in table.iterrows()
        }

    def _lasts(self, option: Option) -> int:
        """Within the honest cost."""
        costly = exceeds(option.honest_cost_high, self._threat.tolerances.honest_cost_pp)
        return 0 if costly else option.lifespan

    def _ranked(self, *, leader_only: bool) -> list[str]:
        """On the first half: longest-lived, then most informative, least harmed, cheapest."""

        def preference(name: str) -> tuple[float, ...]:
            option, policy = self._first[name], self._policies[name]
            scores = len(policy.grouping(self._runner.snapshot.layout).names)
            blurred = not isinstance(policy, Plain)
            return -self._lasts(option), -scores, blurred, self._harm[name], option.honest_cost_high

        names = [name for name, one in self._all.items() if one.leader_only == leader_only]
        return sorted(names, key=preference)

    def _confirmed(self, name: str) -> Option:
        """Its record on all trials, but with no longer a life than either half gave it."""
        records = [table[name] for table in (self._all, self._first, self._second)]
        shortest = min(records, key=self._lasts)
        lasts = self._lasts(shortest)
        return replace(
            records[0],
            lifespan=lasts,
            at_least=lasts == self._budget,
            limited_by=shortest.limited_by,
        )

    def _guarded(self, present: Policy) -> tuple[Option | None, list[str]]:
        """The design that a second look confirmed, and the choices before it that it did not."""
        looks = [self._runner.part(first, self._half) for first in (0, self._half)]
        search = designs.Search(looks, self._threat, open_level(present))
        design, choices = search.confirmed(self._budget), search.choices(self._budget)
        self.tables = designs.tables(
            search.records(design), self._setup, self._threat.tolerances, self._budget
        )
        failed = [one.name for one in choices[: choices.index(design) if design else None]]
        if design is None:
            return None, failed
        row = self.tables["designs.csv"].set_index("policy").loc[design.name]
        return _option(design, row, self._runner.snapshot.layout), failed

    def recommend(self, present: Policy, *, held: bool, guarded: bool) -> Recommendation:
        """A present policy that held is kept. Any other must give every entrant a place."""
        places = self._ranked(leader_only=False)
        keep = held and self._lasts(self._all[present.name]) == self._budget
        chosen = [name for name in places[:2] if self._lasts(self._first[name]) == self._budget]
        # Nobody picked the present policy from the results, so all trials may judge it.
        options = [self._all[present.name]] * keep + [self._confirmed(name) for name in places[:2]]
        unconfirmed = [name for name in chosen if not self._confirmed(name).at_least]
        if guarded and not keep:
            design, failed = self._guarded(present)
            options, unconfirmed = options + [design] * bool(design), unconfirmed + failed  # type: ignore[list-item]
        options = sorted((one for one in options if one.lifespan), key=lambda one: -one.lifespan)
        choice = (
            options[0] if options else replace(self._all[present.name], lifespan=0, at_least=False)
        )
        leaders = [self._confirmed(name) for name in self._ranked(leader_only=True)[:1]]
        others = [one for one in options if one.guarded_items] + leaders + options
        alternatives = {
            one.policy: one for one in others if one.lifespan and one.policy != choice.policy
        }
        listed = [choice, *list(alternatives.values())[:2]]
        rows = self._summary
        rows = rows[(rows["metric"] == "inflation_pp") & (rows["submissions"] == self._budget)]
        levels = [one.level for one in listed if one.guarded_items]
        opened = rows[rows["policy"].isin(levels)].nlargest(1, "mean")
        return Recommendation(
            choice=choice,
            meets=choice.at_least,
            unconfirmed=[] if keep else unconfirmed,
            alternatives=listed[1:],
            open_inflation=as_harm(opened.iloc[0]) if len(opened) else None,
        )


def items_needed(
    runner: TrialRunner, policies: Sequence[Policy], threat: Threat, failed: set[str]
) -> list[ItemsNeeded]:
    """For each policy, the smallest of a few larger boards on which it lasts."""
    now, setup = runner.reused_items, Setup.of(runner)
    most = min(_MOST_ITEMS, limits.MAX_CELLS // len(runner.snapshot.models))
    sizes = [now * times for times in MULTIPLES if now * times <= most]
    strongest = [attack for attack in threat.attacks if attack.name == "downgrade"]

    def lasts(policy: Policy, size: int) -> bool:
        larger = runner.resampled(size).part(0, min(runner.trials, SIZING_TRIALS))
        # The attack that does most at large sizes goes first, and often spares the others.
        for attacks in (strongest, [one for one in threat.attacks if one not in strongest]):
            if attacks:
                played = defence.attack(
                    larger, [policy], threat._replace(attacks=attacks), [policy]
                )
                if harms(defence.summary(played.records, setup, ""), threat.tolerances)[
                    "fails"
                ].any():
                    return False
        return True

    needed = []
    for policy in policies:
        if policy.name not in failed:
            needed.append(ItemsNeeded(policy.name, now, False))
            continue
        place = bisect_left(sizes, True, key=partial(lasts, policy))
        needed.append(ItemsNeeded(policy.name, [now, *sizes][: place + 2][-1], place == len(sizes)))
    return needed
