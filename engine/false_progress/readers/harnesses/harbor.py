"""Harbor, which runs Terminal-Bench 2: a `result.json` for each job and for each of its trials."""

from collections import ChainMap, defaultdict
from pathlib import Path

from false_progress.errors import InputError
from false_progress.readers.harnesses.runs import Attempt, Run, collect
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, load, need_name
from false_progress.readers.names import absolute
from false_progress.readers.options import Missing
from false_progress.readers.raw import ONE_TASK, RawScores


def recognises(path: Path, head: str) -> bool:
    if path.name != "result.json":
        return False
    if any(f'"{key}"' in head for key in ("trial_name", "task_name", "n_total_trials")):
        return True
    is_cut_off = not head.rstrip().endswith(("}", "]"))
    return is_cut_off and "__" in absolute(path).parent.name


def read(files: list[Path], journal: Journal) -> RawScores:
    found: dict[tuple[Path, str, str, str], Run] = {}  # By job, agent, model and dataset.
    summaries, faults, marks_validity = {}, [], False
    for path in files:
        try:  # An interrupted job leaves bad files.
            data = get(dict, load(path, journal))
            if "task_name" not in data and "stats" in data:
                summaries[absolute(path).parent] = path, dig(data, "stats", "evals")
                continue
            item = need_name(path, data, "task_name")
        except InputError as error:
            faults.append(error)
            journal.leave_out("bad files", path, "is cut off or damaged")
            continue
        llm = get(str, data, "agent_info", "model_info", "name")
        llm = llm or get(str, data, "config", "agent", "model_name")
        agent, dataset = get(str, data, "agent_info", "name"), get(str, data, "source")
        rewards = get(dict, data, "verifier_result", "rewards")
        marks_validity |= "reward_valid" in data
        if rewards and data.get("reward_valid") is False:
            journal.count("rewards that Harbor marks as not valid")
            rewards = {}
        key = absolute(path).parent.parent, agent, llm, dataset
        run = found.setdefault(key, Run(path, "", dataset or ONE_TASK))
        run.attempts.append(Attempt(item, rewards, (get(str, data, "task_checksum"),)))
        run.metric = "reward" if "reward" in rewards else run.metric
    if not found:
        raise faults[0] if faults else InputError(f"{files[0]} is only a summary. Add its trials.")
    _name_models(found, journal)
    for (job, agent, llm, dataset), run in found.items():
        run.summary, entries = summaries.get(job, (None, None))
        entry = "__".join(filter(None, (agent, llm, dataset or "adhoc")))
        figures = ChainMap(*(get(dict, each) for each in get(list, entries, entry, "metrics")))
        run.reported = {name: figures.get(name, figures.get("mean")) for name in run.metrics()}
    # Versions differ on trials without a reward.
    ways: list[Missing] = ["drop-items", "zero"] if marks_validity else ["zero", "drop-items"]
    return collect(list(found.values()), journal, *ways)


def _name_models(found: dict[tuple[Path, str, str, str], Run], journal: Journal) -> None:
    """`agent__model`; without a model, the folder of the jobs, as agents may share a name."""
    homes = {job: job.parents[job.parent.name == "jobs"].name for job, *_ in found if job.name}
    homes_of, agents_in = defaultdict(set), defaultdict(set)
    for job, agent, llm, _ in found:
        if not llm:
            homes_of[agent].add(homes.get(job, ""))
            agents_in[homes.get(job, "")].add(agent)
    for (job, agent, llm, _), run in found.items():
        if llm or (agent and len(homes_of[agent]) == 1):
            run.model = "__".join(filter(None, (agent, llm)))
        else:
            journal.choose("models", "named after their folders, as the files name no model")
            home = homes.get(job, "")
            run.model = f"{home}__{agent}" if len(agents_in[home]) > 1 else home
