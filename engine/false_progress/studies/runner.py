"""Running a function on many trials, in several processes, and gathering its records."""

import copy
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from multiprocessing import resource_tracker
from typing import Any, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from false_progress.core.snapshot import Snapshot
from false_progress.core.trial import Sampler, Trial
from false_progress.errors import FalseProgressError
from false_progress.plumbing import limits
from false_progress.plumbing.workers import worker_pool

Block = Mapping[str, Any]
"""Some records, by column: arrays of one length, and scalars that hold for every row."""
Experiment = Callable[[Trial], list[Block]]
Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the trials done and the trials in all."""

GRID = 2.0**-40
"""Records keep scores to this step, about 1e-12. That sheds the noise of summing in another
order, and compresses well."""
_CHUNKS_PER_JOB = 4


def powers_of_two(limit: int) -> tuple[int, ...]:
    """The powers of two up to a limit, and the limit."""
    return tuple(sorted({2**power for power in range(limit.bit_length())} | {limit}))


class TrialRunner:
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
        self.sampler = Sampler(snapshot, self.seed)
        self.size: int | None = None
        """The reused items that a trial resamples; `None` if it splits the snapshot."""
        self.first = 0
        """The number of its first trial. Records count from it."""
        self._progress = progress or (lambda stage, done, total: None)
        self._pool: Executor | None = None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(one_thread())
        if self._jobs > 1:
            pool = worker_pool(self._jobs, partial(_start, self.sampler))
            self._pool = self._stack.enter_context(pool)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()
        self._pool = None

    def resampled(self, size: int) -> Self:
        """A runner with the same workers, whose trials resample this many reused items."""
        other = copy.copy(self)
        other.size = size
        return other

    def part(self, first: int, trials: int) -> Self:
        """A runner with the same workers, for other trials."""
        other = copy.copy(self)
        other.first, other.trials = first, trials
        return other

    @property
    def reused_items(self) -> int:
        return len(self.sampler.trial(0, self.size).reused)

    def run(self, stage: str, experiment: Experiment, numbers: range | None = None) -> pd.DataFrame:
        """The records of an experiment on every trial, in the order of the trials."""
        numbers = range(self.first, self.first + self.trials) if numbers is None else numbers
        length = -(-len(numbers) // (_CHUNKS_PER_JOB * self._jobs))
        chunks = [numbers[start : start + length] for start in range(0, len(numbers), length)]
        frames, done = [], 0
        self._progress(stage, done, len(numbers))
        for chunk, frame in zip(chunks, self._map(experiment, chunks), strict=True):
            frames.append(frame)
            done += len(chunk)
            self._progress(stage, done, len(numbers))
        records = pd.concat(frames, ignore_index=True)
        return records.assign(trial=records["trial"] - numbers.start)

    def _map(self, experiment: Experiment, chunks: list[range]) -> Iterator[pd.DataFrame]:
        if self._pool is None:
            yield from (_run_chunk(experiment, self.size, chunk, self.sampler) for chunk in chunks)
            return
        try:
            with _ctrl_c_blocked():
                jobs = [self._pool.submit(_run_chunk, experiment, self.size, one) for one in chunks]
            yield from (job.result() for job in jobs)
        except BrokenExecutor as error:
            raise FalseProgressError(
                "A worker process died, perhaps for lack of memory; try fewer jobs."
            ) from error
        except pickle.PicklingError as error:
            raise FalseProgressError(
                "An attack or a policy of yours holds something that cannot be sent to another "
                "process, such as an open file. Use one job."
            ) from error


def one_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread from now on, or until the end of a `with` block."""
    try:
        limit: AbstractContextManager[object] = threadpool_limits(1)
    except UnicodeError:  # Its libraries' paths do not fit the locale. This costs only speed.
        return nullcontext()
    return limit


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A process started in this block inherits the mask, which shields it during its imports."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its start clears the mask, so get that over first.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


_sampler: Sampler  # In a worker only.


def _start(sampler: Sampler) -> None:
    global _sampler
    _sampler = sampler
    one_thread()


def _run_chunk(
    experiment: Experiment, size: int | None, numbers: range, sampler: Sampler | None = None
) -> pd.DataFrame:
    trials = ((sampler or _sampler).trial(number, size) for number in numbers)
    return stack([{"trial": t.number, **block} for t in trials for block in experiment(t)])


def stack(blocks: Sequence[Block]) -> pd.DataFrame:
    """One table from blocks with the same columns. A matrix becomes a column of rows."""
    lengths = [
        next((len(value) for value in block.values() if isinstance(value, np.ndarray)), 1)
        for block in blocks
    ]
    columns: dict[str, Any] = {}
    for name in blocks[0]:
        parts = [
            block[name] if isinstance(block[name], np.ndarray) else np.full(length, block[name])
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
