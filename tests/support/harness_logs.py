"""Writers of small logs in the layout of each evaluation harness, and checks on readings."""

import hashlib
import json
import shlex
import struct
import sys
import warnings
import zipfile
import zlib

import pytest

from false_progress.cli.read import command
from false_progress.errors import InputError, Message, Option, Retry
from false_progress.readers import ReadOptions, read_scores

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DATE = "2025-01-02T03-04-05.678901"


def read(*paths, **options):
    return read_scores(paths, ReadOptions(**options))


def refusal(*paths, **options):
    """The message with which the paths are refused."""
    with pytest.raises(InputError) as caught:
        read(*paths, **options)
    return caught.value.message


def offers(message):
    """Each set of options that a refusal or a doubt offers, as the command line would take it."""
    found = []
    for retry in (part for part in message.parts if isinstance(part, Retry)):
        words = shlex.split(Message(retry))
        given = command.make_context("read", ["x", *words]).params
        found.append({name: value for name, value in given.items() if value and name != "paths"})
    return found


def advised(message, *flags):
    """The first offer that consists of these flags."""
    return next(o for o in offers(message) if {Option(name).flag for name in o} == set(flags))


def board(reading):
    """Each model's score in percent, rounded to shed float noise."""
    rows = reading.leaderboard()
    return dict(zip(rows["model"], rows["score_pp"].round(6), strict=True))


def warned(reading, *parts):
    """Whether one warning holds all the parts."""
    return any(all(part in warning for part in parts) for warning in reading.warnings)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
    return path


def write_json(path, value):
    return write(path, json.dumps(value, indent=1))


def write_lines(path, rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def lm_eval_row(doc_id, *, doc=None, filter="none", **metrics):
    """`filter=None` gives a row as versions before 0.4.7 wrote it."""
    text = f"Question {doc_id if doc is None else doc}?"
    return {
        "doc_id": doc_id,
        "doc": {"question": text},
        "arguments": {"gen_args_0": {"arg_0": text, "arg_1": " yes"}},
        "filtered_resps": ["yes"],
        **({} if filter is None else {"filter": filter, "metrics": list(metrics)}),
        "doc_hash": hashlib.sha256(text.encode() + b"with its answer").hexdigest(),
        **metrics,
    }


def lm_eval_run(folder, model, rows_by_task, *, date=DATE, **summary):
    for task, rows in rows_by_task.items():
        write_lines(folder / f"samples_{task}_{date}.jsonl", rows)
    write_json(folder / f"results_{date}.json", {"results": {}, "model_name": model, **summary})
    return folder


def inspect_sample(name, value, *, epoch=1, **fields):
    """A value of `None` gives a sample that ended in an error."""
    outcome = (
        {"error": {"message": "!"}} if value is None else {"scores": {"match": {"value": value}}}
    )
    return {"id": name, "epoch": epoch, "input": f"Question {name}?", **outcome, **fields}


def inspect_log(
    path, model, samples, *, accuracy=None, status="success", zstd=False, reductions=(), **spec
):
    metrics = {} if accuracy is None else {"accuracy": {"value": accuracy}}
    header = {
        "version": 2,
        "status": status,
        "eval": {"task": "quiz", "model": model, **spec},
        "results": {"scores": [{"name": "match", "scorer": "match", "metrics": metrics}]},
    }
    if path.suffix == ".json":
        return write_json(path, {**header, "samples": samples, "reductions": reductions})
    members = [(f"samples/{row['id']}_epoch_{row['epoch']}.json", row) for row in samples]
    members += [("reductions.json", reductions), ("header.json", header)]
    members = [(name, json.dumps(value).encode()) for name, value in members]
    if zstd:
        return write(path, zstd_zip(members))
    with zipfile.ZipFile(write(path, b""), "w") as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A name may be there twice on purpose.
        for name, data in members:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return path


def zstd_zip(members):
    """A zip archive whose members use method 93, each in two frames."""
    body = directory = b""
    for name, data in members:
        packed = zstd.compress(data[:9]) + zstd.compress(data[9:])
        fields = (63, 0, 93, 0, 33, zlib.crc32(data), len(packed), len(data), len(name), 0)
        shared = struct.pack("<5H3I2H", *fields)
        directory += b"PK\1\2\x3f\0" + shared + struct.pack("<3H2I", 0, 0, 0, 0, len(body))
        directory += name.encode()
        body += b"PK\3\4" + shared + name.encode() + packed
    end = struct.pack("<4H2IH", 0, 0, len(members), len(members), len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end


def helm_stat(name, mean, split="test", **context):
    return {"name": {"name": name, "split": split, **context}, "count": 1, "mean": mean}


def helm_entry(name, *stats, trial=0, **fields):
    return {"instance_id": name, "train_trial_index": trial, "stats": list(stats), **fields}


def helm_entries(scores, metric="exact_match"):
    return [helm_entry(f"id{n}", helm_stat(metric, score)) for n, score in enumerate(scores)]


def helm_run(root, model, entries, *, scenario="mmlu", subject="law", stats=(), texts=None):
    folder = root / f"{scenario}-{subject}-{model}"
    spec = {
        "name": f"{scenario}:subject={subject},model={model}",
        "scenario_spec": {"class_name": "scenarios.Quiz", "args": {"subject": subject}},
        "adapter_spec": {"model": model},
        "groups": [scenario],
    }
    write_json(folder / "run_spec.json", spec)
    write_json(folder / "per_instance_stats.json", entries)
    write_json(folder / "stats.json", stats)
    if texts:
        instances = [{"id": f"id{n}", "input": {"text": text}} for n, text in enumerate(texts)]
        write_json(folder / "instances.json", instances)
    return folder


def livebench_rows(model, scores, *, task="sums", category="math", tstamp=1.5):
    shared = {"task": task, "model": model, "turn": 1, "tstamp": tstamp, "category": category}
    return [
        {"question_id": f"{task}{n}", "score": score, **shared} for n, score in enumerate(scores)
    ]


def livebench_file(root, rows):
    return write_lines(root / "model_judgment" / "ground_truth_judgment.jsonl", rows)


SWE_IDS = [f"{repo}-{n}" for repo in ("acme__web", "acme__db-kit") for n in (1, 2, 30)]


def swebench_report(path, resolved, *, incomplete=(), ids=SWE_IDS, **fields):
    report = {
        "total_instances": len(ids),
        "resolved_instances": len(resolved),
        "submitted_ids": [name for name in ids if name not in incomplete],
        "resolved_ids": resolved,
        "unresolved_ids": [name for name in ids if name not in (*resolved, *incomplete)],
        "incomplete_ids": incomplete,
        "schema_version": 2,
    }
    return write_json(path, report | fields)


def harbor_job(folder, model, rewards, *, mean=None):
    """`rewards` maps each trial's name, `<task>__<suffix>`, to its reward or `None`."""
    for trial, reward in rewards.items():
        task = trial.partition("__")[0]
        result = {
            "task_name": task,
            "trial_name": trial,
            "source": "bench",
            "task_checksum": hashlib.sha256(task.encode()).hexdigest(),
            "agent_info": {"name": "agent", "model_info": model and {"name": model}},
            "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        }
        write_json(folder / trial / "result.json", result)
    if mean is not None:
        evals = {"__".join(filter(None, ["agent", model, "bench"])): {"metrics": [{"mean": mean}]}}
        write_json(
            folder / "result.json", {"n_total_trials": len(rewards), "stats": {"evals": evals}}
        )
    return folder
