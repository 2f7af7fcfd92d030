"""Harbor, which runs Terminal-Bench: a `result.json` for each job and for each of its trials."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.readers import json_files
from false_progress.readers.claims import agrees, mean
from false_progress.readers.found import ONE_TASK, Claim, Found
from false_progress.readers.harnesses import runs
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, need_name, number
from false_progress.readers.names import absolute, counted
from false_progress.readers.options import Missing, ReadOptions


@dataclass(frozen=True)
class _Trial:
    path: Path
    agent: str
    llm: str
    dataset: str
    item: str
    checksum: str
    rewards: dict[str, Any]

    @property
    def job(self) -> Path:
        return absolute(self.path).parent.parent

    @property
    def entry(self) -> str:
        """The name of the trial's entry in its job's summary."""
        return "__".join(filter(None, (self.agent, self.llm, self.dataset or "adhoc")))


def recognises(path: Path, head: str) -> bool:
    if path.name != "result.json":
        return False
    if any(f'"{key}"' in head for key in ("trial_name", "task_name", "n_total_trials")):
        return True
    is_cut_off = not head.rstrip().endswith(("}", "]"))
    return is_cut_off and "__" in absolute(path).parent.name


def read(files: list[Path], options: ReadOptions, journal: Journal) -> Found:
    trials, summaries = _load(files, journal)
    offered = dict.fromkeys(name for trial in trials for name in trial.rewards)
    names = sorted(offered, key="reward".__ne__)
    metric = runs.choose("metric", options.metric, names, str(trials[0].path))
    journal.choose("metric", f"{metric} ({'--metric' if options.metric else 'the first reward'})")
    models = runs.name_models(_models(trials, journal), [t.path for t in trials], options, journal)

    collector, rewards, checksums = runs.Collector(options), defaultdict(list), defaultdict(set)
    for trial, model in zip(trials, models, strict=True):
        value = number(stated := trial.rewards.get(metric))
        if value is None and stated is not None:
            raise InputError(f"{trial.path}: the reward is not a number. See --metric.")
        task = trial.dataset or ONE_TASK
        collector.add(model, task, trial.item, value, str(trial.path), keys=[trial.checksum])
        rewards[trial.job, trial.entry, model, task].append(math.nan if value is None else value)
        checksums[task, trial.item].add(trial.checksum)
    if changed := sum(len(found - {""}) > 1 for found in checksums.values()):
        journal.warn(f"The checksum of {counted(changed, 'item')} differs between trials.")
    runs.warn_of_reruns(((model, task) for _, _, model, task in rewards), journal)
    unscored, claims = _convention(rewards, summaries, metric)
    return Found([collector.part()], claims, "items", unscored=unscored)


def _load(files: list[Path], journal: Journal) -> tuple[list[_Trial], dict[Path, tuple[Path, Any]]]:
    """The trials, and each job's summary. An interrupted job leaves bad files, which are named."""
    trials, summaries, faults = [], {}, []
    for path in files:
        try:
            data = json_files.load(path, journal)
            if "task_name" not in get(dict, data) and "stats" in get(dict, data):
                summaries[absolute(path).parent] = path, dig(data, "stats", "evals")
                continue
            llm = get(str, data, "agent_info", "model_info", "name")
            trial = _Trial(
                path=path,
                agent=get(str, data, "agent_info", "name"),
                llm=llm or get(str, data, "config", "agent", "model_name"),
                dataset=get(str, data, "source"),
                item=need_name(str(path), data, "task_name"),
                checksum=get(str, data, "task_checksum"),
                rewards=get(dict, data, "verifier_result", "rewards"),
            )
            trials.append(trial)
        except InputError as error:
            faults.append(error)
            journal.count("bad files left out")
            journal.warn(f"Left out a bad file: {error}")
    if not trials:
        raise next(
            iter(faults), InputError(f"{files[0]} is only a summary. Give the job's folder.")
        )
    return trials, summaries


def _models(trials: list[_Trial], journal: Journal) -> list[str]:
    """`agent__model`; without a model, the folder of the jobs, as agents may share a name."""

    def home(trial: _Trial) -> str:
        parent = trial.job.parent
        return (parent.parent if parent.name == "jobs" else parent).name

    homes_of, agents_in = defaultdict(set), defaultdict(set)
    for trial in trials:
        if not trial.llm:
            homes_of[trial.agent].add(home(trial))
            agents_in[home(trial)].add(trial.agent)

    def name(trial: _Trial) -> str:
        if trial.llm or (trial.agent and len(homes_of[trial.agent]) == 1):
            return "__".join(filter(None, (trial.agent, trial.llm)))
        journal.choose("models", "named after their folders, as the files name no model")
        return home(trial) + f"__{trial.agent}" * (len(agents_in[home(trial)]) > 1)

    return list(map(name, trials))


def _convention(
    rewards: dict[tuple[Path, str, str, str], list[float]],
    summaries: dict[Path, tuple[Path, Any]],
    metric: str,
) -> tuple[Missing, list[Claim]]:
    """Versions differ on trials without a reward: take the way that gives more of the summaries."""
    claims: dict[Missing, list[Claim]] = {"zero": [], "drop-items": []}
    fits = dict.fromkeys(claims, 0)
    for (job, entry, model, task), values in rewards.items():
        path, entries = summaries.get(job, (job, None))
        stated = (
            number(dig(figures, key))
            for figures in get(list, entries, entry, "metrics")
            for key in (metric, "mean")
        )
        if (reported := next((value for value in stated if value is not None), None)) is None:
            continue
        with_zeros = mean(0.0 if math.isnan(value) else value for value in values)
        for way, computed in zip(claims, (with_zeros, mean(values)), strict=True):
            claims[way].append(claim := Claim(str(path), model, task, reported, computed))
            fits[way] += agrees(claim)
    best = max(fits, key=fits.__getitem__)
    return best, claims[best]
