"""The main study's trial in plain dense NumPy: every probe's outcome on every item."""

import numpy as np

from false_progress.core.arithmetic import round_to_step


def signs(trial, probes):
    """Probes × items, True where the prompt goes to A."""
    words = trial.coins().words(trial.snapshot.codes, 0, -(-probes // 64))
    bits = np.unpackbits(words.astype("<u8", order="C").view(np.uint8), axis=1, bitorder="little")
    return bits[:, :probes].T.astype(bool, order="C")


def final_scores(trial, pair, budgets):
    """Each budget's final router, and the best probe, on the reused and held-out items."""
    layout, (a, b) = trial.layout, trial.snapshot.scores[list(pair)]
    grouping = layout.groupings[layout.rules.feedback]

    def task_scores(outcomes, side):
        return side.scorer.task_scores(
            side.scorer.task_sums(outcomes.take(side.positions, axis=-1))
        )

    def released(tasks):
        return round_to_step(trial.reused.scorer.profile(tasks, grouping), layout.rules.step_pp)

    to_a = signs(trial, budgets[-1] - 1)
    outcomes = np.where(to_a, a, b)
    sides = (trial.reused, trial.heldout)
    probes = [task_scores(outcomes, side) for side in sides]
    of_a, of_b = (released(task_scores(model, trial.reused)) for model in (a, b))
    residuals = 2 * released(probes[0]) - of_a - of_b
    group, items = np.array(grouping.of_task)[layout.task_of_item], np.arange(len(a))
    ties = trial.coins().derive("tie").words(trial.snapshot.codes, 0, 1)[:, 0] % 2 == 1
    votes, done, routers = np.zeros(len(a)), 0, []
    for budget in budgets:
        new = slice(done, done := budget - 1)
        votes += (residuals[new].T @ (2.0 * to_a[new] - 1))[group, items]
        vote = votes if done else (of_a - of_b)[group]
        routers.append(np.where(np.where(np.abs(vote) < 1e-9, ties, vote > 0), a, b))
    finals = [side.scorer.overall(task_scores(np.array(routers), side)) for side in sides]
    return finals, [side.scorer.overall(t).max() for side, t in zip(sides, probes, strict=True)]
