"""A synthetic benchmark behind an adapter. Copy this file, and put your evaluator in its place.

Run it with `false-progress report --adapter false_progress.example:Benchmark`.
"""

import numpy as np

from false_progress import Feedback, Profiles, Router

MODELS = [f"model-{letter}" for letter in "abcdefgh"]
TASKS = ["algebra", "geometry", "parsing", "testing", "history", "law"]
CATEGORIES = ["maths", "maths", "code", "code", "knowledge", "knowledge"]
ITEMS_PER_TASK = 300


def item_scores() -> np.ndarray:
    """Made-up results, models × tasks × items: 1 where a model's skill meets the difficulty."""
    random = np.random.RandomState(7)
    skill = np.linspace(0.6, 0.1, len(MODELS))[:, None, None]
    skill = skill + random.normal(0, 0.2, (len(MODELS), len(TASKS), 1))
    difficulty = random.normal(0, 1, (len(TASKS), ITEMS_PER_TASK))
    luck = random.normal(0, 1, (len(MODELS), len(TASKS), ITEMS_PER_TASK))
    return np.where(skill + luck > difficulty, 1.0, 0.0)


class Benchmark:
    """The first third of each task gives all feedback; the rest is held out."""

    synthetic = True  # Labels the report. Delete this line in your copy.

    def __init__(self, policy: str = "task") -> None:
        self._scores = item_scores()
        self._reused = np.arange(ITEMS_PER_TASK) < ITEMS_PER_TASK // 3
        levels = {"task": TASKS, "category": CATEGORIES, "aggregate": ["overall"] * len(TASKS)}
        self._groups = levels[policy]

    def profiles(self) -> Profiles:
        """Public: what the board shows of its models."""
        by_task = self._scores[:, :, self._reused].mean(axis=2)
        return Profiles(MODELS, TASKS, by_task, overall=by_task.mean(axis=1), groups=self._groups)

    def feedback(self, router: Router) -> Feedback:
        """Public: what the board tells a submitter."""
        by_task = self._evaluate(router)[:, self._reused].mean(axis=1)
        groups = np.array(self._groups)
        released = {name: by_task[groups == name].mean() for name in self._groups}
        return Feedback(released, overall=by_task.mean())

    def score(self, router: Router) -> tuple[float, float]:
        """Private, and called only after the attack: the reused and held-out overall scores."""
        outcomes = self._evaluate(router)
        return outcomes[:, self._reused].mean(), outcomes[:, ~self._reused].mean()

    def _evaluate(self, router: Router) -> np.ndarray:
        """Tasks × items: the score of the model that the router names for each prompt."""
        items = np.arange(ITEMS_PER_TASK)
        rows = []
        for row, task in enumerate(TASKS):
            chosen = router.route([f"{task}/{item}" for item in items], [task] * len(items))
            rows.append(self._scores[[MODELS.index(model) for model in chosen], row, items])
        return np.array(rows)
