"""One function for each source's file layout.

A parser takes the files, and its recipe's facts as keywords. It returns a table of fractions
with a column for each model, indexed by `item` and `task`, and by `category` and `key` where
these differ from the task and the item. Its `attrs` may hold the models' `dates`.
It raises `ValueError` at what it cannot trust.
"""

import json
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats
from false_progress.readers.snapshots.parsing.arrays import joblib_matrix, unpickle_arrays

_ROUNDING_SLACK = 1e-3  # How far above 1 a source's own rounding may have left a full score.


def pass_counts(files: Sequence[Path], *, runs: int) -> pd.DataFrame:
    """A CSV of `item, task, prompt_hash` and each model's passes in `runs` runs."""
    (file,) = files
    table = pd.read_csv(file, encoding="utf-8", dtype=str, keep_default_na=False)
    passes = table.rename(columns={"prompt_hash": "key"}).set_index(["item", "task", "key"])
    return passes.astype(int) / runs


def swe_bench(files: Sequence[Path], *, smallest_task: int) -> pd.DataFrame:
    """A JSON line for each system. A task is a repository, or `other` for the small ones."""
    (file,) = files
    systems = [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
    table = pd.DataFrame(
        [system["responses"] for system in systems], [system["subject_id"] for system in systems]
    ).T
    repositories = pd.Series([item.rsplit("-", 1)[0].replace("__", "/") for item in table.index])
    large = repositories.map(repositories.value_counts()) >= smallest_task
    return _labelled(table, item=table.index, task=repositories.where(large, "other"))


def successes_of_trials(
    files: Sequence[Path], *, tasks: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """A JSON line for each system. `tasks` lists each task's items; the second file has dates."""
    systems = [json.loads(line) for line in files[0].read_bytes().splitlines() if line.strip()]
    labels = pd.Series({item: task for task, items in tasks.items() for item in items})
    table = pd.DataFrame(
        [
            {item: runs["successes"] / runs["trials"] for item, runs in system["responses"].items()}
            for system in systems
        ],
        [system["subject_id"] for system in systems],
    ).T
    table = _labelled(table.loc[labels.index], item=labels.index, task=labels.to_numpy())
    # The scraped columns are shifted, so that `agent_org` holds the date.
    dates = {r["detail_url"]: r["agent_org"] for r in json.loads(files[1].read_bytes())["results"]}
    table.attrs["dates"] = {s["subject_id"]: dates[s["metadata"]["detail_url"]] for s in systems}
    return table


def score_matrix(files: Sequence[Path]) -> pd.DataFrame:
    """A JSON object with a row of scores for each model, whose name ends in ` / ` and an id."""
    (file,) = files
    content = json.loads(file.read_bytes())
    models = [name.rsplit(" / ", 1)[0] for name in content["models"]]
    return _labelled(
        pd.DataFrame(content["scores"], models).T,
        item=content["question_ids"],
        task=content["item_coordinates"],
        key=content["prompt_hashes"],
    )


def helm_matrices(
    files: Sequence[Path], *, models: Sequence[str], scenarios: Mapping[str, Mapping[str, Any]]
) -> pd.DataFrame:
    """A joblib matrix for each scenario. A model that is absent from one is dropped from all."""
    blocks = []
    for file in files:
        scenario = scenarios[file.stem]
        rows = [model for model in models if model not in scenario.get("absent", ())]
        sizes = scenario["columns"]
        matrix = joblib_matrix(file, len(rows), sum(sizes.values()))
        end = 0
        for subject, size in sizes.items():
            end += size
            kept = matrix[:, end - scenario.get("keep_last", {}).get(subject, size) : end]
            prefix = f"{file.stem}/{subject}"
            task = prefix if len(sizes) > 1 else subject
            blocks.append(_numbered(kept, rows, prefix, task, scenario["category"]))
    return pd.concat(blocks, join="inner")


def open_llm(
    files: Sequence[Path],
    *,
    shards: Mapping[str, int],
    categories: Mapping[str, str],
    dropped: Sequence[str],
    pooled: Sequence[str],
) -> pd.DataFrame:
    """A pickle of one matrix for each task, in which each row is in its model's shard order."""
    (file,) = files
    blocks = []
    for entry, results in unpickle_arrays(file).items():
        subject = entry.removeprefix("leaderboard_")
        if subject in dropped:
            continue
        correct = results["correctness"]
        if isinstance(correct, dict):
            correct = correct["correctness_prompt"]
        rows = dict(zip(results["models"], correct, strict=True))
        matrix = np.array(
            [
                _unshard(rows[f"open-llm-leaderboard/{model.replace('/', '__')}-details"], count)
                for model, count in shards.items()
            ]
        )
        family = subject.split("_")[0]
        task = family if family in pooled else subject
        blocks.append(_numbered(matrix, list(shards), subject, task, categories[family]))
    return pd.concat(blocks)


def mmlu_pro(files: Sequence[Path]) -> pd.DataFrame:
    """A zipped JSON list of predictions for each model. Keeps the questions that all have."""
    marked = []
    for file in files:
        with zipfile.ZipFile(file) as archive:
            (member,) = archive.namelist()
            answers = json.loads(archive.read(member))
        model = file.stem.removeprefix("model_outputs_").removesuffix("_5shots")
        marked += [
            (answer["question_id"], answer["category"], model, answer["pred"] == answer["answer"])
            for answer in answers
        ]
    records = pd.DataFrame(marked, columns=["item", "task", "model", "score"])
    complete = records.groupby("item")["model"].transform("nunique") == len(files)
    return _by_model(records[complete], ["item", "task"])


def livecodebench(files: Sequence[Path], *, pooled: Sequence[str]) -> pd.DataFrame:
    """JSON records of pass@1 in percent. A `pooled` platform is one task at any difficulty."""
    (file,) = files
    records = pd.DataFrame(json.loads(file.read_bytes())["performances"])
    platform = records["platform"]
    records = records.assign(
        item=platform + "/" + records["question_id"].astype(str),
        task=platform.where(platform.isin(pooled), platform + "/" + records["difficulty"]),
        score=records["pass@1"] / 100,
    )
    return _by_model(records, ["item", "task"])


def questions_and_scores(files: Sequence[Path]) -> pd.DataFrame:
    """The original study's pair of Parquet files: questions first, then scores."""
    questions, scores = (
        pd.read_parquet(file).rename(columns={"question_id": "item", "content_hash": "key"})
        for file in files
    )
    table = _by_model(scores, ["item"]).astype(float)
    unknown = list(table.index.difference(pd.Index(questions["item"])))
    if unknown:
        raise ValueError(f"question {unknown[0]!r} has scores but is not among the questions")
    repeated = list(questions["item"][questions["item"].duplicated()])
    if repeated:
        raise ValueError(f"question {repeated[0]!r} is listed more than once")
    table = table.mask((table > 1) & (table <= 1 + _ROUNDING_SLACK), 1.0)
    labels = {label: questions[label] for label in ("item", "task", "category", "key")}
    return _labelled(table.reindex(questions["item"]), **labels)


PARSERS: dict[str, Callable[..., pd.DataFrame]] = {
    "pass_counts": pass_counts,
    "swe_bench": swe_bench,
    "successes_of_trials": successes_of_trials,
    "score_matrix": score_matrix,
    "helm_matrices": helm_matrices,
    "open_llm": open_llm,
    "mmlu_pro": mmlu_pro,
    "livecodebench": livecodebench,
    "questions_and_scores": questions_and_scores,
}


def _labelled(table: pd.DataFrame, **labels: Any) -> pd.DataFrame:
    return table.set_axis(pd.MultiIndex.from_frame(pd.DataFrame(labels)))


def _numbered(
    matrix: Floats, models: Sequence[str], prefix: str, task: str, category: str
) -> pd.DataFrame:
    """A models × items block, with items that have no ids and so are numbered from 0."""
    items = [f"{prefix}/{number}" for number in range(matrix.shape[1])]
    table = pd.DataFrame(matrix.T, columns=list(models))
    return _labelled(table, item=items, task=task, category=category)


def _by_model(records: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """Spread records of `model` and `score` into a column for each model."""
    repeats = records[records.duplicated(["item", "model"])]
    if len(repeats):
        item, model = repeats[["item", "model"]].iloc[0]
        raise ValueError(f"{model!r} has more than one score on item {str(item)!r}")
    return records.pivot(index=labels, columns="model", values="score")


def _unshard(listed: Floats, shards: int) -> Floats:
    """Restore item order to scores listed as items 0, g, 2g, ..., 1, g + 1, ... for g shards."""
    restored = np.empty_like(listed)
    restored[np.argsort(np.arange(len(listed)) % shards, kind="stable")] = listed
    return restored
