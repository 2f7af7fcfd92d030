"""Terminal-Bench 1: a `results.json` for each run, and one for each of its trials."""

from pathlib import Path

from false_progress.readers.harnesses.runs import Attempt, Run, collect
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, load, need_name
from false_progress.readers.names import absolute, folder_names, key_of
from false_progress.readers.raw import RawScores


def recognises(path: Path, head: str) -> bool:
    return path.suffix == ".json" and '"trial_name"' in head and '"is_resolved"' in head


def read(files: list[Path], journal: Journal) -> RawScores:
    found: dict[Path, Run] = {}  # By the run's folder.
    for path in sorted(files, key=lambda path: len(absolute(path).parts)):
        data, folder = load(path, journal), absolute(path).parent
        trials = get(list, data, "results")
        if not trials:  # <run>/<task>/<trial>/results.json
            trials, folder = [data], folder.parent.parent
            if folder in found and found[folder].reported:
                journal.count("trial files that repeat their run's results, not counted twice")
                continue
        key = folder if trials[0] is data or path.name == "results.json" else folder / path.stem
        run = found.setdefault(key, Run(path, ""))
        if trials[0] is not data:
            run.reported = {"is_resolved": dig(data, "accuracy")}
        for trial in trials:
            item, text = need_name(path, trial, "task_id"), get(str, trial, "instruction")
            values = {"is_resolved": trial.get("is_resolved")}
            run.attempts.append(Attempt(item, values, (key_of(text),)))
    folders = folder_names(folder / "results.json" for folder in found)
    for folder, run in found.items():
        about = load(folder / "run_metadata.json", journal)
        names = [get(str, about, "agent_name"), get(str, about, "model_name")]
        run.model = "__".join(names) if all(names) else folders[folder / "results.json"]
    return collect(list(found.values()), journal, "zero")
