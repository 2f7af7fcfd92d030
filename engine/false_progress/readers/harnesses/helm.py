"""HELM: one folder for each run, with `run_spec.json` and `per_instance_stats.json`."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.leaderboard.snapshot import prompt_key
from false_progress.readers import json_files
from false_progress.readers.claims import mean
from false_progress.readers.found import Claim, Found
from false_progress.readers.harnesses import runs
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, need_name, number
from false_progress.readers.names import listed, quoted, tell_apart
from false_progress.readers.options import ReadOptions

_SCORE_FILES = ("per_instance_stats.json", "display_predictions.json")
_OTHER_FILES = ("stats.json", "scenario.json", "scenario_state.json", "instances.json")
_MAIN_METRICS = (
    "exact_match",
    "chain_of_thought_correctness",
    "final_number_exact_match",
    "math_equiv_chain_of_thought",
    "math_equiv",
    "ifeval_strict_accuracy",
    "omni_math_accuracy",
    "wildbench_score_rescaled",
    "quasi_exact_match",
    "f1_score",
    "exact_match_indicator",
    "bleu_4",
    "rouge_2",
)


@dataclass
class _Run:
    folder: Path
    spec: Any
    model: str = ""
    source: str = ""
    stats: dict[tuple[str, int], dict[str, float]] = field(default_factory=dict)
    """By instance and trial."""
    splits: dict[str, str] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)


def recognises(path: Path, head: str) -> bool:
    if path.name in ("run_spec.json", *_SCORE_FILES):
        return True
    return path.name in _OTHER_FILES and path.with_name("run_spec.json").is_file()


def read(files: list[Path], options: ReadOptions, journal: Journal) -> Found:
    every = [run for folder in sorted({f.parent for f in files}) if (run := _open(folder, journal))]
    specs = [run.folder / "run_spec.json" for run in every]
    stated = [
        need_name(str(path), run.spec, "adapter_spec", "model")
        for path, run in zip(specs, every, strict=True)
    ]
    models = runs.name_models(stated, specs, options, journal)
    methods = [{"method": dig(run.spec, "adapter_spec", "method")} for run in every]
    tasks = tell_apart([_task(run) for run in every], models, methods)
    by_task = defaultdict(list)
    for run, model, task in zip(every, models, tasks, strict=True):
        run.model = model
        by_task[task].append(run)

    collector, claims, metrics, splits = runs.Collector(options), [], {}, {}
    for task, group in sorted(by_task.items()):
        for run in group:
            _load(run, journal)
        split, metric = splits[task], metrics[task] = _choose(group, task, options)
        category = min(map(_category, group))
        keys = [{name: run.keys.get(name, "") for name, _ in run.stats} for run in group]
        for run, items in zip(group, runs.join_items(keys, task, journal), strict=True):
            trials = defaultdict(list)
            for (name, trial), stats in run.stats.items():
                if run.splits.get(name, split) != split:
                    journal.count("rows of another split, left out")
                    continue
                trials[trial].append(value := stats.get(metric, math.nan))
                place, key = f"{run.source}, instance {quoted(name)}", run.keys.get(name, "")
                collector.add(
                    run.model, task, items[name], value, place, category=category, keys=[key]
                )
            if (reported := _reported(run, metric, split, journal)) is not None:
                computed = mean(map(mean, trials.values()))
                claims.append(
                    Claim(str(run.folder / "stats.json"), run.model, task, reported, computed)
                )
            run.stats, run.splits, run.keys = {}, {}, {}
    journal.choose_by_task(
        "metric", metrics, "--metric" if options.metric else "the usual main one"
    )
    journal.choose_by_task("split", splits, "--filter" if options.filter else "the default")
    runs.warn_of_reruns(zip(models, tasks, strict=True), journal)
    if options.ranking is None and len(by_task) > 1:
        journal.note("Some HELM leaderboards rank by mean win rate: see --ranking win_rate.")
    return Found([collector.part()], claims, "categories", unscored="drop-items")


def _open(folder: Path, journal: Journal) -> _Run | None:
    if not any((folder / name).is_file() for name in _SCORE_FILES):
        journal.count("runs without item scores, left out")
        journal.warn(f"{folder} has no per_instance_stats.json, so that run is left out.")
        return None
    if not (folder / "run_spec.json").is_file():
        raise InputError(f"{folder} has no run_spec.json, which names its model and its task.")
    return _Run(folder, json_files.load(folder / "run_spec.json", journal))


def _scenario(run: _Run) -> str:
    kind = get(str, run.spec, "scenario_spec", "class_name").rpartition(".")[2]
    return get(str, run.spec, "name").partition(":")[0] or kind or "scenario"


def _task(run: _Run) -> str:
    arguments = sorted(get(dict, run.spec, "scenario_spec", "args").items())
    stated = ",".join(f"{key}={value}" for key, value in arguments)
    return f"{_scenario(run)}:{stated}" if stated else _scenario(run)


def _category(run: _Run) -> str:
    return str(next(iter(get(list, run.spec, "groups")), _scenario(run)))


def _load(run: _Run, journal: Journal) -> None:
    path = next(path for name in _SCORE_FILES if (path := run.folder / name).is_file())
    run.source = str(path)
    for line, entry in json_files.stream(path, journal):
        name = need_name(f"{path}, line {line:,}", entry, "instance_id")
        if entry.get("perturbation"):
            journal.count("perturbed copies left out")
            continue
        attempt = name, get(int, entry, "train_trial_index")
        journal.count("entries merged into their instance", attempt in run.stats)
        stats = run.stats.setdefault(attempt, {})
        found = list(get(dict, entry, "stats").items())  # As in display_predictions.json.
        for stat in get(list, entry, "stats"):
            if not dig(stat, "name", "perturbation"):
                found.append((get(str, stat, "name", "name"), dig(stat, "mean")))
                if split := get(str, stat, "name", "split"):
                    run.splits[name] = split
        stats |= {metric: value for metric, raw in found if (value := number(raw)) is not None}
    for instance in _instances(run.folder, journal):
        if not dig(instance, "perturbation"):
            name = str(dig(instance, "id"))
            run.keys[name] = _key(instance)
            if split := get(str, instance, "split"):
                run.splits.setdefault(name, split)


def _instances(folder: Path, journal: Journal) -> list[Any]:
    if (path := folder / "instances.json").is_file():
        return get(list, json_files.load(path, journal))
    if (path := folder / "scenario_state.json").is_file():
        states = get(list, json_files.load(path, journal), "request_states")
        return [dig(state, "instance") for state in states]
    return []


def _key(instance: Any) -> str:
    """The key of an instance's input and, where it has several, its choices."""
    media = dig(instance, "input", "multimedia_content") or dig(instance, "input", "messages")
    text = json.dumps(media, sort_keys=True) if media else get(str, instance, "input", "text")
    choices = sorted(get(str, each, "output", "text") for each in get(list, instance, "references"))
    return prompt_key("\n".join([text, *choices * (len(choices) > 1)])) if text.strip() else ""


def _choose(group: list[_Run], task: str, options: ReadOptions) -> tuple[str, str]:
    """The split and the metric of a task."""
    where = f"{group[0].source}: task {quoted(task)}"
    offered = runs.shared([sorted(set(run.splits.values())) or ["test"] for run in group])
    split = runs.choose("filter", options.filter, sorted(offered, key="test".__ne__), where)
    names = runs.shared(
        [
            sorted(
                {
                    metric
                    for (name, _), stats in run.stats.items()
                    if run.splits.get(name, split) == split
                    for metric in stats
                }
            )
            for run in group
        ]
    )
    usual = [name for name in _MAIN_METRICS if name in names] or names * (len(names) == 1)
    if not (options.metric or usual):
        raise InputError(
            f"{where} has none of the usual main metrics. Name one with --metric: "
            f"{listed(names, 40)}."
        )
    return split, runs.choose("metric", options.metric, names if options.metric else usual, where)


def _reported(run: _Run, metric: str, split: str, journal: Journal) -> float | None:
    if not (path := run.folder / "stats.json").is_file():
        return None
    for stat in get(list, json_files.load(path, journal)):
        name = {key: value for key, value in get(dict, stat, "name").items() if value is not None}
        if name == {"name": metric, "split": split}:
            return number(dig(stat, "mean"))
    return None
