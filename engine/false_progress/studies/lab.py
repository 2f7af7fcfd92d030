"""Running a function on many trials, and gathering its records."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from false_progress import limits
from false_progress.leaderboard.snapshot import Snapshot
from false_progress.leaderboard.trial import Arena, Trial
from false_progress.studies.intervals import summarise
from false_progress.studies.workers import Workers, one_thread

Block = Mapping[str, Any]
"""Some records, by column: arrays of one length, and scalars that hold for every row."""
Experiment = Callable[[Trial], list[Block]]
Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the trials done and the trials in all."""
Tables = dict[str, Any]
"""What a study gives: tables and documents by file name."""

GRID = 2.0**-40
"""Records keep scores to this step, about 1e-12. That sheds the noise of summing in another
order, and compresses well."""


def powers_of_two(limit: int) -> tuple[int, ...]:
    """The powers of two up to a limit, and the limit."""
    return tuple(sorted({2**power for power in range(limit.bit_length())} | {limit}))


class Lab:
    """A snapshot, a seed and workers. Use it in a `with` block."""

    def __init__(
        self,
        snapshot: Snapshot,
        *,
        trials: int,
        seed: int,
        jobs: int = 1,
        progress: Progress | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.trials = limits.whole_number("trials", trials, 1, limits.MAX_TRIALS)
        self.seed = limits.whole_number("seed", seed, 0, limits.MAX_SEED)
        self._jobs = limits.whole_number("jobs", jobs, 1, limits.MAX_JOBS)
        self.arena = Arena(snapshot, self.seed)
        self._progress = progress or (lambda stage, done, total: None)
        self._workers = Workers(self.arena, jobs=1)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(one_thread())
        self._workers = self._stack.enter_context(closing(Workers(self.arena, self._jobs)))
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def run(self, stage: str, experiment: Experiment, numbers: range | None = None) -> pd.DataFrame:
        """The records of an experiment on every trial, in the order of the trials."""
        numbers = range(self.trials) if numbers is None else numbers
        size = max(len(numbers) // 48, 1)
        chunks = [numbers[start : start + size] for start in range(0, len(numbers), size)]
        frames, done = [], 0
        self._progress(stage, done, len(numbers))
        results = self._workers.map(partial(_run_chunk, experiment), chunks)
        for chunk, frame in zip(chunks, results, strict=True):
            frames.append(frame)
            done += len(chunk)
            self._progress(stage, done, len(numbers))
        return pd.concat(frames, ignore_index=True)

    def summarise(self, records: pd.DataFrame, study: str, metrics: Sequence[str]) -> pd.DataFrame:
        return summarise(records, study, metrics, self.seed)


def _run_chunk(experiment: Experiment, arena: Arena, numbers: range) -> pd.DataFrame:
    # Freeing one large block teaches glibc to keep freed memory. Otherwise it returns every
    # temporary array to the system, and a fifth of the time goes on page faults.
    np.empty(30 * 2**20, dtype=np.uint8)
    blocks: list[Block] = []
    for number in numbers:
        blocks += [{"trial": number, **block} for block in experiment(arena.trial(number))]
    return stack(blocks)


def stack(blocks: Sequence[Block]) -> pd.DataFrame:
    """One table from blocks with the same columns. A matrix becomes a column of rows."""
    lengths = [
        next((len(value) for value in block.values() if isinstance(value, np.ndarray)), 1)
        for block in blocks
    ]
    columns: dict[str, Any] = {}
    for name in blocks[0]:
        parts = [
            value if isinstance(value := block[name], np.ndarray) else np.full(length, value)
            for block, length in zip(blocks, lengths, strict=True)
        ]
        if parts[0].ndim == 2:
            columns[name] = [row for part in parts for row in part]
        else:
            column = np.concatenate(parts)
            columns[name] = (
                np.rint(column / GRID) * GRID + 0.0 if column.dtype.kind == "f" else column
            )
    return pd.DataFrame(columns)
