"""One Inspect log, `.eval` or `.json`, cut down to what the scores need."""

import json
import math
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.leaderboard.snapshot import prompt_key
from false_progress.readers import json_files
from false_progress.readers.archives import Archive
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, need_name, number
from false_progress.readers.names import quoted
from false_progress.readers.sources import first_bytes

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


@dataclass(frozen=True)
class Sample:
    id: str
    epoch: int
    key: str
    values: dict[str, Any]
    """By scorer; a scorer with several values has one entry for each, as `scorer.name`."""
    failed: bool


@dataclass(frozen=True)
class Log:
    path: Path
    header: Any
    samples: list[Sample]
    reductions: list[Any]

    def scorers(self) -> list[str]:
        """The names of the scores, in the order of the log's own results."""
        found = dict.fromkeys(name for sample in self.samples for name in sample.values)
        stated = [name for entry in self._results() for name in _result_names(entry)]
        return [name for name in dict.fromkeys([*stated, *found]) if name in found]

    def _results(self) -> list[Any]:
        return get(list, self.header, "results", "scores")

    @property
    def reducer(self) -> str:
        """How the log turns an item's epochs into its first reported score."""
        return str(next(iter(get(list, self.header, "eval", "config", "epochs_reducer")), "mean"))

    def reported(self, scorer: str) -> float | None:
        """The log's own mean of a score."""
        for entry in self._results():
            if scorer in _result_names(entry) and dig(entry, "reducer") in (None, self.reducer):
                for metric in ("accuracy", "mean"):
                    if (value := number(dig(entry, "metrics", metric, "value"))) is not None:
                        return value
        return None

    def reduced(self, scorer: str) -> dict[str, Any]:
        """Each item's value over its epochs, as the log reduced it."""
        for entry in self.reductions:
            if dig(entry, "reducer") in (None, self.reducer):
                values = {
                    str(dig(sample, "sample_id")): _values({get(str, entry, "scorer"): sample})
                    for sample in get(list, entry, "samples")
                }
                if any(scorer in found for found in values.values()):
                    return {name: found.get(scorer) for name, found in values.items()}
        return {}


def _result_names(entry: Any) -> list[str]:
    scorer, name = get(str, entry, "scorer"), get(str, entry, "name")
    return [f"{scorer}.{name}", name]


def to_number(value: Any, place: str) -> float:
    """A score's value as Inspect counts it, except that an unknown one is refused, not zero."""
    if value is None:
        return math.nan
    if isinstance(value, str):
        if (known := _GRADES.get(value, _WORDS.get(value.lower()))) is not None:
            return known
        try:
            return float(value)
        except ValueError:
            pass
    if (found := number(value)) is None:
        raise InputError(
            f"{place}: the score {quoted(value)} is not C, P, I, N, yes, no or a number. "
            "Choose another scorer with --metric."
        )
    return found


def load_log(path: Path, journal: Journal) -> Log:
    if path.suffix == ".eval" or first_bytes(path).startswith(b"PK"):
        return _load_archive(path, journal)
    data = get(dict, json_files.load(path, journal))
    samples = _samples(get(list, data, "samples"), path, journal)
    header = {key: data.get(key) for key in ("status", "eval", "results")}
    return Log(path, header, samples, _light(data.get("reductions")))


def _load_archive(path: Path, journal: Journal) -> Log:
    with closing(Archive(path, "Inspect log")) as archive:

        def member(name: str) -> Any:
            return json_files.parse(
                archive.read(name).decode("utf-8", "replace"), f"{path}, {name}"
            )

        headers = [name for name in ("header.json", "_journal/start.json") if name in archive.names]
        if not headers:
            raise InputError(f"{path} is not an Inspect log: it has no header.json.")
        names = [name for name in archive.names if name.startswith("samples/") and name[-1] != "/"]
        journal.count("superseded samples left out", len(names) - len(set(names)))
        samples = _samples(map(member, dict.fromkeys(names)), path, journal)
        reductions = member("reductions.json") if "reductions.json" in archive.names else []
        journal.used.add(path)
        return Log(path, member(headers[0]), samples, _light(reductions))


def _light(reductions: Any) -> list[Any]:
    """Reductions without the answers and explanations that make them large."""
    return [
        {
            "scorer": dig(entry, "scorer"),
            "reducer": dig(entry, "reducer"),
            "samples": [
                {key: dig(sample, key) for key in ("sample_id", "value")}
                for sample in get(list, entry, "samples")
            ],
        }
        for entry in get(list, reductions)
    ]


def _samples(records: Iterable[Any], path: Path, journal: Journal) -> list[Sample]:
    samples: dict[tuple[str, int], Sample] = {}
    for position, record in enumerate(records, 1):
        sample = Sample(
            id=need_name(f"{path}, sample number {position}", record, "id"),
            epoch=get(int, record, "epoch") or 1,
            key=_key(record),
            values=_values(get(dict, record, "scores")),
            failed=bool(record.get("error")),
        )
        journal.count("superseded samples left out", (sample.id, sample.epoch) in samples)
        samples[sample.id, sample.epoch] = sample
    return list(samples.values())


def _values(scores: dict[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for scorer, score in scores.items():
        if isinstance(value := dig(score, "value"), dict):
            values |= {f"{scorer}.{name}": part for name, part in value.items()}
        else:
            values[scorer] = value
    return values


def _key(record: Any) -> str:
    """The key of a sample's input and choices. Messages have random ids, which must not count."""
    parts = [get(str, record, "input")]
    for message in get(list, record, "input"):
        parts.append(get(str, message, "content"))
        for part in get(list, message, "content"):
            parts.append(get(str, part, "text") or json.dumps(part, sort_keys=True))
    text = "\n".join([*parts, *sorted(map(str, get(list, record, "choices")))])
    return prompt_key(text) if text.strip() else ""
