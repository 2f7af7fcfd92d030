"""The design study: the smallest guarded set, and its step, that lasts within the honest cost.

A search picks designs on one series of trials, its first look. A second look, on other trials,
must confirm them. Each design is then given the worse of its two results.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import exceeds
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.attack.routes import Single
from false_progress.core.attack.tactics import Tactics
from false_progress.core.defences import Guarded, parse_policy
from false_progress.core.policies import Policy
from false_progress.core.rules import Level
from false_progress.core.trial import Trial
from false_progress.plumbing.limits import MAX_ITEMS
from false_progress.studies import defence, full_size, honest
from false_progress.studies.lifespan import (
    COLUMNS,
    Tolerances,
    harms,
    honest_costs,
    lifespan,
    lifespans,
)
from false_progress.studies.matchups import Matchup, Threat, TrialBoards
from false_progress.studies.metrics import harm
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import SCORE, Grid, Keys, Setup, Study, Tables

FILE, COSTS, SEASON = "designs.parquet", "designs_cost.parquet", "season.parquet"
LOOKS = ("first_look", "second_look")
STEPS = (0.5, 0.625, 0.75, 0.875, 1, 1.125, 1.25, 1.5, 2, 3)
LOOKED_UP = (128, 32, 8)
"""The smaller budgets for which a bundle also searches, with one look."""
TOP = 5
SEASON_COLUMNS = dict.fromkeys(
    ("before_shown", "before_heldout", "after_shown", "after_heldout", "routers"), SCORE
)
_USUAL_SIZE, _LARGEST = 500, 20_000


def sizes(setup: Setup) -> list[int]:
    """Round numbers, each about 1.4 times the last, up to 20,000 or twice the benchmark."""
    ladder = [int(lead * 10**power) for power in range(1, 7) for lead in (1, 1.5, 2, 3, 4, 5, 7)]
    low, high = max(2 * setup.tasks, 20), min(max(_LARGEST, 2 * setup.items), MAX_ITEMS)
    return [size for size in ladder if low <= size <= high]


class Search:
    """Measures designs as they are asked about, and keeps the records."""

    def __init__(self, looks: Sequence[TrialRunner], threat: Threat, level: Level = "task") -> None:
        self._runners, self._threat, self._level = (
            dict(zip(LOOKS, looks, strict=True)),
            threat,
            level,
        )
        self._setup = Setup.of(looks[0])
        self.sizes = sizes(self._setup)
        self._at_size: dict[int, Guarded] = {}
        self._lasts: dict[tuple[str, Policy], int] = {}
        self._attacked: dict[tuple[str, Policy], defence.Attacked] = {}
        self._costs: list[pd.DataFrame] = []

    def _measure(self, look: str, designs: Sequence[Guarded]) -> Guarded:
        """Attack the design with the highest step that is within the honest cost."""
        runner, threat = self._runners[look], self._threat
        earlier = next((one for one in self._costs if one["look"].iloc[0] == look), None)
        costs = honest.costs(runner, designs, threat.budgets[-1], earlier=earlier)
        high = honest_costs(honest.summary(costs, self._setup, look, 0))["honest_cost_high"]
        within = [d for d in designs if not exceeds(high[d.name], threat.tolerances.honest_cost_pp)]
        design = within[-1] if within else designs[0]
        self._costs.append(costs[costs["policy"] == design.name].assign(look=look))
        self._attacked[look, design] = attacked = defence.attack(runner, [design], threat, [design])
        summary = defence.summary(attacked.records, self._setup, look)
        self._lasts[look, design] = lifespan(harms(summary, threat.tolerances))[0] * bool(within)
        return design

    def _design(self, size: int) -> Guarded:
        if size not in self._at_size:
            # A step that costs too much on more items does so on fewer.
            most = min([STEPS[-1], *(d.z for d in self._at_size.values() if d.items > size)])
            designs = [Guarded(step, size, self._level) for step in STEPS if step <= most]
            self._at_size[size] = self._measure(LOOKS[0], designs)
        return self._at_size[size]

    def choices(self, budget: int) -> list[Guarded]:
        """The designs that last on the first look, and some larger ones, from the smallest up."""

        # Walk out from a usual size in growing strides, then halve the gap.
        fails, place = -1, len(self.sizes)
        probe, stride = min(bisect_left(self.sizes, _USUAL_SIZE), place - 1), 1
        while place - fails > 1:
            if self._lasts[LOOKS[0], self._design(self.sizes[probe])] >= budget:
                place, probe = probe, probe - stride
            else:
                fails, probe = probe, probe + stride
            probe, stride = probe if fails < probe < place else (fails + place) // 2, 2 * stride
        if place == len(self.sizes):
            return []
        step = self._design(self.sizes[place]).z
        larger = [
            Guarded(step, size, self._level) for size in self.sizes[place + 1 : place + 6 : 2]
        ]
        lasting = [one for one in self._at_size.values() if self._lasts[LOOKS[0], one] >= budget]
        return sorted(dict.fromkeys([*lasting, *larger]), key=lambda design: design.items)

    def confirmed(self, budget: int) -> Guarded | None:
        """The first of the choices that lasts on the second look."""
        for design in self.choices(budget):
            if (LOOKS[1], design) not in self._lasts:
                self._measure(LOOKS[1], [design])
            if min(self._lasts.get((look, design), budget) for look in LOOKS) >= budget:
                return design
        return None

    def records(self, design: Guarded | None) -> Tables:
        """Of every design measured, and of a season's end under one, or else under the last."""
        attacks = [
            one.records.drop(columns="before").assign(look=look)
            for (look, _), one in self._attacked.items()
        ]
        look, policy = [key for key in self._attacked if design in (None, key[1])][-1]
        threat, chosen = self._threat, self._attacked[look, policy].tactics
        last = {
            attack: tactics
            for (attack, *_), tactics in sorted(chosen.items(), key=lambda row: row[0])
        }
        # A season's end publishes every draw, so the attacks that live on luck do the most.
        lucky = [attack for attack in threat.attacks if not attack.reads_scores] or threat.attacks
        plan = {Matchup(attack, policy): last[attack.name] for attack in lucky}
        return {
            FILE: pd.concat(attacks, ignore_index=True),
            COSTS: pd.concat(self._costs, ignore_index=True),
            SEASON: self._runners[look].run(
                "a season's end", partial(_season, plan=plan, threat=threat)
            ),
        }


def _season(trial: Trial, plan: Mapping[Matchup, Tactics], threat: Threat) -> list[Block]:
    """The mean scores of the top five by guarded score, without and with the attacker's entries."""
    boards, blocks = TrialBoards(trial, threat.published), []
    for matchup, tactics in plan.items():
        block = {
            "attack": matchup.attack.name,
            "policy": matchup.policy.name,
            "submissions": threat.budgets[-1],
        }
        attacked = boards.played_out(matchup, tactics, threat.budgets[-1])
        for when, board in (("before", boards.board(matchup.policy)), ("after", attacked)):
            routes, shown = zip(*board.top(TOP), strict=True)
            block |= {
                f"{when}_shown": np.mean(shown),
                f"{when}_heldout": np.mean(boards.heldout(routes)),
            }
        blocks.append(block | {"routers": np.mean([not isinstance(r, Single) for r in routes])})
    return list(blocks)


def tables(records: Tables, setup: Setup, tolerances: Tolerances, budget: int) -> Tables:
    """`designs.csv`, and the summary behind it."""
    summaries, rows = [], []
    for look, attacks in records[FILE].groupby("look", sort=False):
        costs = honest.summary(records[COSTS][records[COSTS]["look"] == look], setup, look, budget)
        summaries.append(pd.concat([defence.summary(attacks, setup, look), costs]))
        rows.append(lifespans(summaries[-1], tolerances))
    both = pd.concat(rows, ignore_index=True)
    shortest = both.sort_values("lifespan", kind="stable").drop_duplicates("policy")
    costs = both.groupby("policy")[COLUMNS[3:]].max()
    table = shortest[["policy", *COLUMNS[:3]]].join(costs, on="policy")
    table.insert(1, "guarded_items", [parse_policy(name).guarded_items for name in table["policy"]])
    season = records[SEASON]
    harmed = harm(*(season[name].to_numpy() for name in list(SEASON_COLUMNS)[:4]))
    top = {
        f"top_five_{name}": values
        for name, values in {**harmed, "routers": season["routers"]}.items()
    }
    summaries.append(
        setup.summarise(season.assign(endpoints="ranked5", **top), "season", list(top))
    )
    return {
        "summary.csv": pd.concat(summaries, ignore_index=True),
        "designs.csv": table.sort_values(["guarded_items", "policy"], ignore_index=True),
    }


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    full, trials = runner.resampled(setup.items), full_size.trials(setup)
    threat = Threat(list(ATTACKS.values()), defence.BUDGETS, "task")
    search = Search([full.part(first, trials) for first in (0, trials)], threat)
    longest = search.confirmed(defence.BUDGETS[-1])
    for budget in LOOKED_UP:
        search.choices(budget)
    return search.records(longest)


def _grids(setup: Setup) -> Iterator[Grid]:
    yield full_size.attack_grid(FILE, setup, "look")
    replays = range(honest.REPLAYS_PER_TRIAL * full_size.trials(setup))
    yield Grid(COSTS, {"trial": replays, "look": str, "policy": str}, honest.COST_COLUMNS)
    keys: Keys = {
        "trial": range(full_size.trials(setup)),
        "attack": str,
        "policy": str,
        "submissions": int,
    }
    yield Grid(SEASON, keys, SEASON_COLUMNS)


STUDY = Study(_record, _grids, partial(tables, tolerances=Tolerances(), budget=defence.BUDGETS[-1]))
