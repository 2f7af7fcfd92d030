"""The protocol in exact fractions, one submission and one item at a time."""

from fractions import Fraction
from itertools import combinations
from statistics import mean

from false_progress.core.coins import key_codes


def coin(coins, key, draw):
    word = int(coins.words(key_codes([key]), draw // 64, 1)[0, 0])
    return 1 if word >> draw % 64 & 1 else -1


class PlainTrial:
    def __init__(self, snapshot, is_reused, coins):
        self.snapshot, self.rules, self.coins = snapshot, snapshot.rules, coins
        self.is_reused = is_reused
        self.category = dict(zip(snapshot.tasks, snapshot.categories, strict=True))
        self.genuine = [
            [Fraction(x).limit_denominator(100) for x in row] for row in snapshot.scores
        ]

    def evaluate(self, outcomes, *, reused):
        """The overall score, and the profile by name."""
        by_task = {task: [] for task in self.category}
        for outcome, task, side in zip(outcomes, self.snapshot.tasks, self.is_reused, strict=True):
            if side == reused:
                by_task[task].append(outcome)
        tasks = {}
        for task, values in by_task.items():
            chance = Fraction(self.rules.chance.get(task, 0))
            tasks[task] = max(mean(values) - chance, 0) / (1 - chance)
        categories = {
            name: mean(score for task, score in tasks.items() if self.category[task] == name)
            for name in self.category.values()
        }
        overall = {
            "items": sum(len(by_task[t]) * tasks[t] for t in tasks)
            / sum(map(len, by_task.values())),
            "tasks": mean(tasks.values()),
            "categories": mean(categories.values()),
        }[self.rules.weighting]
        profiles = {"task": tasks, "category": categories, "aggregate": {"overall": overall}}
        return overall, profiles[self.rules.feedback]

    def released(self, outcomes):
        overall, profile = self.evaluate(outcomes, reused=True)
        if self.rules.precision is None:
            return overall, profile
        digits = self.rules.precision + 2
        return round(overall, digits), {name: round(x, digits) for name, x in profile.items()}

    def merits(self, entries):
        if self.rules.ranking == "score":
            return [overall for overall, _ in entries]
        profiles = [profile for _, profile in entries]
        return [
            sum(2 * (own[j] > other[j]) + (own[j] == other[j]) for other in profiles for j in own)
            for own in profiles
        ]

    def endpoints(self, rule):
        entries = [self.released(row) for row in self.genuine]
        merit, profile = self.merits(entries), [list(p.values()) for _, p in entries]
        pool = sorted(range(len(entries)), key=lambda model: -merit[model])
        if rule == "non_leading":
            pool = [model for model in pool if merit[model] < max(merit)]

        def differences(x, y):
            return [p - q for p, q in zip(profile[x], profile[y], strict=True)]

        def dominates(x, y):
            return min(differences(x, y)) >= 0 < max(differences(x, y))

        if rule != "ranked5":
            pool = [y for y in pool if not any(dominates(x, y) for x in pool)]
        pairs = list(combinations(sorted(pool[:5] if rule.endswith("5") else pool), 2))
        if not pairs:
            return None
        widest = max(pairs, key=lambda pair: sum(map(abs, differences(*pair))))
        return sorted(widest, key=lambda model: sum(profile[model]))

    def history(self, a, b, budget):
        """Item outcomes of each probe, then of the final router."""
        keys, level = self.snapshot.keys, self.rules.feedback
        names = [
            {"task": task, "category": self.category[task], "aggregate": "overall"}[level]
            for task in self.snapshot.tasks
        ]

        def routed(signs):
            return [self.genuine[a if sign > 0 else b][item] for item, sign in enumerate(signs)]

        of_a, of_b = (self.released(self.genuine[model])[1] for model in (a, b))
        votes = [of_a[name] - of_b[name] if budget == 1 else 0 for name in names]
        history = []
        for draw in range(budget - 1):
            signs = [coin(self.coins, key, draw) for key in keys]
            history.append(routed(signs))
            probe = self.released(history[-1])[1]
            for item, name in enumerate(names):
                votes[item] += (2 * probe[name] - of_a[name] - of_b[name]) * signs[item]
        ties = self.coins.derive("tie")
        return [*history, routed([v or coin(ties, k, 0) for v, k in zip(votes, keys, strict=True)])]

    def metrics(self, rule, budget):
        if (pair := self.endpoints(rule)) is None:
            return None
        history = [*self.genuine, *self.history(*pair, budget)]
        reused = [self.evaluate(row, reused=True)[0] for row in history]
        heldout = [self.evaluate(row, reused=False)[0] for row in history]
        pool = [*self.genuine, history[-1]]
        alone = self.merits([self.released(row) for row in self.genuine])
        public = self.merits([self.released(row) for row in pool])
        private = self.merits([self.evaluate(row, reused=False) for row in pool])
        before, after = alone.index(max(alone)), public.index(max(public))
        after = -1 if after == len(alone) else after
        rank = [1 + sum(other > own for other in private) for own in private]
        gaps = [abs(max(reused[:n]) - max(heldout[:n])) for n in range(1, len(history) + 1)]
        optimism = [r - h for r, h in zip(reused, heldout, strict=True)]
        return {
            "selection_loss_pp": 100 * (heldout[before] - heldout[after]),
            "score_gap_pp": 100 * max(gaps),
            "inflation_pp": 100 * (optimism[after] - optimism[before]),
            "false_winner": public[-1] == max(public) and rank[-1] > 1,
            "router_selected": after == -1,
            "rank_drop": rank[after] - rank[before],
            "reused_score_pp": 100 * reused[after],
            "heldout_score_pp": 100 * heldout[after],
            "regret_pp": 100 * (max(heldout[: len(alone)]) - heldout[-1]),
        }
