"""The results file that lm-evaluation-harness writes beside its samples."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from false_progress.leaderboard.scoring import Weighting
from false_progress.readers import json_files
from false_progress.readers.claims import mean
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, number

DATE = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?"

# The model arguments that make another model of the same name. Others may be secrets.
_VARIANT = (
    "pretrained",
    "revision",
    "subfolder",
    "peft",
    "delta",
    "gguf_file",
    "dtype",
    "quantization",
    "load_in_4bit",
    "load_in_8bit",
)


@dataclass(frozen=True)
class Summary:
    """Every question has an empty answer where the file is absent or does not say."""

    path: Path | None
    data: Any

    @property
    def model(self) -> str:
        return get(str, self.data, "model_name").strip()

    @property
    def variant(self) -> dict[str, object]:
        stated = dig(self.data, "config", "model_args")
        pairs = re.findall(r"(\w+)=([^,]*)", get(str, stated)) or get(dict, stated).items()
        return {key: str(value) for key, value in pairs if key in _VARIANT}

    def _figures(self, task: str) -> list[list[str]]:
        return [key.split(",", 1) for key in get(dict, self.data, "results", task) if "," in key]

    def _configured(self, task: str, section: str) -> list[Any]:
        return get(list, self.data, "configs", task, section)

    def metrics(self, task: str) -> list[str]:
        configured = [get(str, entry, "metric") for entry in self._configured(task, "metric_list")]
        return [*configured, *(metric for metric, _ in self._figures(task))]

    def filters(self, task: str) -> list[str]:
        configured = [get(str, entry, "name") for entry in self._configured(task, "filter_list")]
        return list(dict.fromkeys(configured or [name for _, name in self._figures(task)]))

    def is_mean(self, task: str, metric: str) -> bool:
        """False where the harness is known to aggregate a metric in another way."""
        entries = [e for e in self._configured(task, "metric_list") if dig(e, "metric") == metric]
        how = get(str, entries[0], "aggregation") if entries else ""
        return "perplexity" not in metric and how not in ("median", "perplexity", "bypass")

    def higher_is_better(self, task: str, metric: str) -> bool | None:
        stated = dig(self.data, "higher_is_better", task, metric)
        return stated if isinstance(stated, bool) else None

    def group(self, task: str) -> str:
        """The innermost group that holds a task."""
        groups = get(dict, self.data, "group_subtasks")
        return next((name for name in groups if task in get(list, groups, name)), "")

    def weighting(self, metrics: Mapping[str, str], filters: Mapping[str, str]) -> Weighting | None:
        """The weighting that gives the figure of a group of all these tasks, if there is one."""
        figures = {f"{metrics[task]},{filters[task]}" for task in metrics}
        if len(figures) != 1:
            return None
        figure = figures.pop()
        scores = {task: number(dig(self.data, "results", task, figure)) or 0.0 for task in metrics}
        sizes = {
            task: number(dig(self.data, "n-samples", task, "effective")) or 0.0 for task in scores
        }
        groups = {task: self.group(task) for task in scores}
        candidates: dict[Weighting, float] = {
            "items": sum(scores[task] * sizes[task] for task in scores)
            / (sum(sizes.values()) or 1),
            "tasks": mean(scores.values()),
            "categories": mean(
                mean(scores[task] for task in scores if groups[task] == group)
                for group in set(groups.values())
            ),
        }
        for group in get(dict, self.data, "group_subtasks"):
            reported = number(dig(self.data, "results", group, figure))
            if reported is not None and group not in scores and self._leaves(group) == set(scores):
                fits = (name for name, value in candidates.items() if abs(value - reported) < 1e-9)
                return next(fits, None)
        return None

    def _leaves(self, group: str) -> set[str]:
        seen, leaves, pending = {group}, set(), [group]
        while pending:
            members = set(map(str, get(list, self.data, "group_subtasks", name := pending.pop())))
            leaves |= set() if members else {name}
            pending += members - seen
            seen |= members
        return leaves


class Summaries:
    """Finds each samples file's summary by the date that they share, and reads it once."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._found: dict[tuple[Path, str | None], Summary] = {}

    def beside(self, samples: Path, date: str | None) -> Summary:
        if (key := (samples.parent, date)) not in self._found:
            paths = sorted(samples.parent.glob(f"[!.]*_{date}.json" if date else "results*.json"))
            self._found[key] = (
                Summary(paths[0], json_files.load(paths[0], self._journal))
                if len(paths) == 1
                else Summary(None, None)
            )
        return self._found[key]
