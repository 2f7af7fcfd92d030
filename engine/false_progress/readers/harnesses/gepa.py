"""GEPA: the candidates of one run, as JSON or as the objects that `gepa` and `dspy` return."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from false_progress.errors import InputError
from false_progress.readers import sources
from false_progress.readers.harnesses.runs import Attempt, Run, collect
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, stream
from false_progress.readers.raw import RawScores

_SCORES = "val_subscores"
_OPENING = re.compile(r'\W*"(candidates|best_idx|_str_candidate_key|agent_code|index)"')


def recognises(path: Path, head: str) -> bool:
    if f'"{_SCORES}"' in head or not _OPENING.match(head):
        return f'"{_SCORES}"' in head
    with sources.open_bytes(path) as file:  # Long prompts may come before the scores.
        return any(f'"{_SCORES}"'.encode() in line for line in file)


def is_result(given: object) -> bool:
    """A result, its `to_dict()`, or a program of DSPy's."""
    if isinstance(given, Mapping):
        return _SCORES in given
    is_like = hasattr(given, _SCORES) or hasattr(given, "named_predictors")
    return is_like and not isinstance(given, pd.DataFrame)


def read(files: list[Path], journal: Journal) -> RawScores:
    if len(files) > 1:
        raise InputError(f"{files[0]} and {files[1]} are two runs of GEPA. Give one at a time.")
    found = [value for _, value in stream(files[0], journal)]
    if len(found) == 1:
        return read_result(found[0], str(files[0]), journal)
    each = [dig(candidate, _SCORES) for candidate in found]
    return read_result({_SCORES: each}, str(files[0]), journal)


def read_result(result: Any, source: str, journal: Journal) -> RawScores:
    """Candidate 0 is the seed. Each has a map from item to score, or a list in older versions."""
    result = getattr(result, "detailed_results", result)
    every = result.get(_SCORES) if isinstance(result, Mapping) else getattr(result, _SCORES, None)
    if not (isinstance(every, list) and every):
        raise InputError(f"{source} has no list of {_SCORES}. DSPy needs track_stats=True.")
    candidates = []
    for place, scores in enumerate(every):
        run = Run(Path(source), f"candidate {place}")
        if not isinstance(scores, Mapping | list):
            raise InputError(f"{source}: {run.model} has no map or list of {_SCORES}.")
        for item, score in scores.items() if isinstance(scores, Mapping) else enumerate(scores):
            score = getattr(score, "score", score)  # DSPy's metrics may add feedback to it.
            value = score.item() if isinstance(score, np.generic) else score
            run.attempts.append(Attempt(str(item), {_SCORES: value}))
        candidates.append(run)
    return collect(candidates, journal)
