"""HELM: one folder for each run, with `run_spec.json` and `per_instance_stats.json`."""

import json
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from false_progress.errors import InputError, Option
from false_progress.readers.harnesses import runs
from false_progress.readers.harnesses.runs import Attempt, Run
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, load, need_name, number, stream
from false_progress.readers.names import absolute, key_of
from false_progress.readers.raw import RawScores

_SCORE_FILES = ("per_instance_stats.json", "display_predictions.json")
_OTHER_FILES = ("stats.json", "scenario.json", "scenario_state.json", "instances.json")
# By split and main metric, the groups of HELM's own schemas.
_DECLARED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def recognises(path: Path, head: str) -> bool:
    if path.name in ("run_spec.json", *_SCORE_FILES):
        return True
    return path.name in _OTHER_FILES and path.with_name("run_spec.json").is_file()


def read(files: list[Path], journal: Journal) -> RawScores:
    specs = {}
    for folder in sorted({file.parent for file in files}):
        paths = [folder / name for name in _SCORE_FILES if (folder / name).is_file()]
        if not paths:
            journal.leave_out("runs without item scores", folder, f"has no {_SCORE_FILES[0]}")
        elif not (folder / "run_spec.json").is_file():
            raise InputError(f"{folder} has no run_spec.json, which names its model and its task.")
        else:
            specs[paths[0]] = load(folder / "run_spec.json", journal)
    every = runs.name_models([_identify(path, spec) for path, spec in specs.items()], journal)
    methods = [{"method": dig(spec, "adapter_spec", "method")} for spec in specs.values()]
    runs.tell_apart(every, "task", "model", methods)

    schema = cache(lambda suite: load(suite / "schema.json", journal))
    collector = runs.Collector(journal, "drop-items")
    for group in runs.by_task(every):
        first, splits = group[0], [_load(run, journal) for run in group]
        groups = [*map(str, get(list, specs[first.path], "groups")), first.task.partition(":")[0]]
        mains = _mains(groups, schema(absolute(first.path).parent.parent))
        offered = runs.shared([sorted(set(own.values())) or ["test"] for own in splits])
        likely = (name for name in (*mains.values(), "test", *offered) if name in offered)
        split = journal.pick(
            "split", offered, first.where, (next(likely, None), "main"), first.task
        )
        category = min(run.category for run in group)
        for run, own in zip(group, splits, strict=True):
            kept = [each for each in run.attempts if own.get(each.item, split) == split]
            journal.count("rows of another split, left out", len(run.attempts) - len(kept))
            run.attempts, run.category = kept, category
            for stat in get(list, load(run.summary, journal)):
                name = {k: v for k, v in get(dict, stat, "name").items() if v is not None}
                if name == {"name": get(str, name, "name"), "split": split}:
                    run.reported[name["name"]] = dig(stat, "mean")
            recorded = run.metrics()
            run.metric = next((name for name in mains if name in recorded), next(iter(mains), ""))
        collector.choose(group, likely=[name for table in _DECLARED.values() for name in table])
        collector.add(group)
    if journal.options.ranking is None and len({run.task for run in every}) > 1:
        journal.note("Some HELM boards rank by win rate: ", Option("ranking", "win_rate"), ".")
    return collector.finish("categories")


def _identify(path: Path, spec: Any) -> Run:
    model = need_name(path.with_name("run_spec.json"), spec, "adapter_spec", "model")
    kind = get(str, spec, "scenario_spec", "class_name").rpartition(".")[2]
    scenario = get(str, spec, "name").partition(":")[0] or kind or "scenario"
    arguments = sorted(get(dict, spec, "scenario_spec", "args").items())
    stated = ",".join(f"{key}={value}" for key, value in arguments)
    task = f"{scenario}:{stated}" if stated else scenario
    category = get(str, spec, "groups", 0) or scenario
    return Run(path, model, task, category=category, summary=path.with_name("stats.json"))


def _mains(groups: list[str], schema: Any) -> dict[str, str]:
    """The main metrics of a run's groups, each with its split. A suite's own schema comes first."""
    own = {get(str, g, "name"): dig(g, "environment") for g in get(list, schema, "run_groups")}
    for group in groups:
        if metric := get(str, own, group, "main_name"):
            return {metric: get(str, own, group, "main_split")}
    for group in groups:
        matches = [
            (len(name), metric, split)
            for split, table in _DECLARED.items()
            for metric, names in table.items()
            for name in names.split()
            if name == group or (name.endswith("*") and group.startswith(name[:-1]))
        ]
        if matches:
            return {metric: split for size, metric, split in matches if size == max(matches)[0]}
    return {}


def _load(run: Run, journal: Journal) -> dict[str, str]:
    """Fill in a run's attempts, and return the split of each instance."""
    stats: dict[tuple[str, int], dict[str, float]] = {}
    splits, keys = {}, {}
    for line, entry in stream(run.path, journal):
        name = need_name(f"{run.path}, line {line:,}", entry, "instance_id")
        if entry.get("perturbation"):
            journal.count("perturbed copies left out")
            continue
        attempt = name, get(int, entry, "train_trial_index")
        journal.count("entries merged into their instance", attempt in stats)
        found = list(get(dict, entry, "stats").items())  # As in display_predictions.json.
        for stat in get(list, entry, "stats"):
            if not dig(stat, "name", "perturbation"):
                found.append((get(str, stat, "name", "name"), dig(stat, "mean")))
                if split := get(str, stat, "name", "split"):
                    splits[name] = split
        values = {metric: value for metric, raw in found if (value := number(raw)) is not None}
        stats.setdefault(attempt, {}).update(sorted(values.items()))
    instances = get(list, load(run.path.with_name("instances.json"), journal))
    state = None if instances else load(run.path.with_name("scenario_state.json"), journal)
    for instance in instances or [dig(s, "instance") for s in get(list, state, "request_states")]:
        if not dig(instance, "perturbation"):
            name = str(dig(instance, "id"))
            keys[name] = _key(instance)
            if split := get(str, instance, "split"):
                splits.setdefault(name, split)
    run.attempts = [Attempt(name, own, (keys.get(name, ""),)) for (name, _), own in stats.items()]
    return splits


def _key(instance: Any) -> str:
    """The key of an instance's input and, where it has several, its choices."""
    media = dig(instance, "input", "multimedia_content") or dig(instance, "input", "messages")
    text = json.dumps(media, sort_keys=True) if media else get(str, instance, "input", "text")
    choices = sorted(get(str, each, "output", "text") for each in get(list, instance, "references"))
    return key_of(text, *(choices if len(choices) > 1 else ())) if text.strip() else ""
