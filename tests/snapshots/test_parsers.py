"""Each parser, on tiny made-up files of its layout."""

import io
import json
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from false_progress import InputError
from false_progress.readers.export import as_frame
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.readers.snapshots.parsing.recipes import RECIPES

QUESTIONS = [("q2", "maths", "algebra", "h1"), ("q1", "code", "repair", "h1")]
SCORES = [("q1", "b", 0.25), ("q1", "a", 0.0), ("q2", "a", 0.5), ("q2", "b", 1.0)]


@pytest.fixture
def load(server, monkeypatch):
    """Load a snapshot from these files, with some of its facts replaced and no chance levels."""

    def load(name, files, **facts):
        recipe = RECIPES[name]
        recipe = replace(recipe, facts=recipe.facts | facts, rules=recipe.rules | {"chance": {}})
        monkeypatch.setitem(RECIPES, name, recipe)
        server.publish(name, files)
        return load_snapshot(name)

    return load


def rows(snapshot):
    return as_frame(snapshot).to_numpy().tolist()


def json_lines(**systems):
    lines = [{"subject_id": name, "responses": scores} for name, scores in systems.items()]
    return {"responses.jsonl": "\n".join(map(json.dumps, lines)).encode()}


def score_matrix(**changes):
    content = {
        "models": ["b / agent / max / 36c0", "a / agent / low / 4643"],
        "question_ids": ["q2", "q1"],
        "item_coordinates": ["ML", "Media"],
        "prompt_hashes": ["h2", "h1"],
        "scores": [[0.2, 1], [0, 0.6]],
    }
    return {"inputs.json": json.dumps(content | changes).encode()}


def joblib(matrix):
    return bytes(240) + np.array(matrix, "<f8").tobytes(order="F") + b"."


def predictions(**models):
    files = {}
    for model, answers in models.items():
        fields = ("question_id", "category", "answer", "pred")
        records = [dict(zip(fields, answer, strict=True)) for answer in answers]
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("outputs.json", json.dumps(records))
        files[f"model_outputs_{model}_5shots.zip"] = buffer.getvalue()
    return files


def parquet_pair(name, questions=QUESTIONS, scores=SCORES):
    tables = {
        "questions": pd.DataFrame(
            questions, columns=["question_id", "category", "task", "content_hash"]
        ),
        "scores": pd.DataFrame(scores, columns=["question_id", "model", "score"]),
    }
    return {
        file.name: tables[file.name.removeprefix(f"{name}_").removesuffix(".parquet")].to_parquet()
        for file in CATALOG[name].files
    }


def test_passes_become_shares_and_labels_stay_text(load):
    text = "item,task,prompt_hash,modèle,b\n007,NA,1e5,3,1\n8,NA,00,0,2\n"
    snapshot = load("terminal_science", {"passes.csv": text.encode()})
    assert snapshot.models == ("b", "modèle")
    assert snapshot.keys == ("1e5", "00")
    assert rows(snapshot) == [["007", "NA", "NA", 1 / 3, 1], ["8", "NA", "NA", 2 / 3, 0]]


def test_swe_bench_pools_small_repositories_and_aligns_items_by_id(load):
    files = json_lines(
        b={"my-org__lib-x-1": 1, "my-org__lib-x-2": 0, "tiny__app-3": 0},
        a={"tiny__app-3": 1, "my-org__lib-x-2": 1, "my-org__lib-x-1": 0},
    )
    assert rows(load("swe_verified", files, smallest_task=2)) == [
        ["my-org__lib-x-1", "my-org/lib-x", "my-org/lib-x", 0, 1],
        ["my-org__lib-x-2", "my-org/lib-x", "my-org/lib-x", 1, 0],
        ["tiny__app-3", "other", "other", 1, 0],
    ]


def test_score_matrix_drops_the_ids_of_names_and_is_keyed_by_prompt(load):
    snapshot = load("terminal_bench_4", score_matrix())
    assert snapshot.models == ("a / agent / low", "b / agent / max")
    assert snapshot.keys == ("h2", "h1")
    assert rows(snapshot) == [["q2", "ML", "ML", 0, 0.2], ["q1", "Media", "Media", 0.6, 1]]


def test_helm_drops_absent_models_and_leading_validation_items(load):
    files = {
        "gsm.jbl": joblib([[0.1, 0.2], [1, 1], [0.3, 0.4]]),
        "mmlu.jbl": joblib([[1, 0.5, 1, 0.6], [1, 0.7, 1, 0.8]]),
    }
    scenarios = {
        "gsm": {"category": "G", "columns": {"sums": 2}},
        "mmlu": {
            "category": "M",
            "columns": {"law": 2, "art": 2},
            "keep_last": {"law": 1, "art": 1},
            "absent": ["gone"],
        },
    }
    snapshot = load("helm_lite", files, models=["b", "gone", "a"], scenarios=scenarios)
    assert snapshot.models == ("a", "b")
    assert rows(snapshot) == [
        ["mmlu/art/0", "M", "mmlu/art", 0.8, 0.6],
        ["mmlu/law/0", "M", "mmlu/law", 0.7, 0.5],
        ["gsm/sums/0", "G", "sums", 0.3, 0.1],
        ["gsm/sums/1", "G", "sums", 0.4, 0.2],
    ]


def test_open_llm_undoes_shards_pools_math_and_drops_subsets(load):
    def entry(correctness, order="abc"):
        names = [f"open-llm-leaderboard/org__{model}-details" for model in order]
        return {"models": names, "correctness": correctness}

    column = np.array([[0.0], [1.0], [0.5]])
    sharded = np.array([[0, 1, 2, 3, 4], [0, 3, 1, 4, 2], [9, 9, 9, 9, 9]]) / 10
    content = {
        "leaderboard_bbh_snarks": entry(sharded),
        "leaderboard_gpqa_main": entry(column),
        "leaderboard_ifeval": entry({"correctness_inst": 1 - column, "correctness_prompt": column}),
        "leaderboard_math_algebra_hard": entry(column),
        "leaderboard_math_geometry_hard": entry(column, order="cab"),
    }
    files = {"scores.pickle": pickle.dumps(content, protocol=5)}
    assert rows(load("openllm_v2", files, shards={"org/a": 1, "org/b": 3})) == [
        *([f"bbh_snarks/{n}", "BBH", "bbh_snarks", n / 10, n / 10] for n in range(5)),
        ["ifeval/0", "IFEval", "ifeval", 0, 1],
        ["math_algebra_hard/0", "MATH", "math", 0, 1],
        ["math_geometry_hard/0", "MATH", "math", 1, 0.5],
    ]


def test_mmlu_pro_marks_common_questions_by_each_files_own_key(load):
    files = predictions(
        b=[(1, "law", "A", "A"), (2, "art", "B", None), (3, "art", "C", "C")],
        a=[(2, "art", "B", "B"), (1, "law", "D", "A")],
    )
    snapshot = load("mmlu_pro", files)
    assert snapshot.models == ("a", "b")
    assert rows(snapshot) == [["2", "art", "art", 1, 0], ["1", "law", "law", 0, 1]]


def test_livecodebench_scales_percentages_and_pools_codeforces(load):
    fields = ("platform", "question_id", "difficulty", "pass@1")
    results = [("leetcode", "7", "hard", 30.0), ("codeforces", "7", "easy", 100.0)]
    records = [dict(zip(fields, result, strict=True), model="a") for result in results]
    files = {"performances.json": json.dumps({"performances": records}).encode()}
    assert rows(load("livecodebench", files)) == [
        ["codeforces/7", "codeforces", "codeforces", 1],
        ["leetcode/7", "leetcode/hard", "leetcode/hard", 0.3],
    ]


@pytest.mark.parametrize("name", ["livebench", "helm_capabilities"])
@pytest.mark.parametrize("full_score", [1.0, np.nextafter(1.0, 2), 1 + 2**-23, 1.001])
def test_parquet_pair_is_keyed_by_content_and_forgives_rounding(name, full_score, load):
    snapshot = load(name, parquet_pair(name, scores=[*SCORES[:3], ("q2", "b", full_score)]))
    assert rows(snapshot) == [["q2", "maths", "algebra", 0.5, 1], ["q1", "code", "repair", 0, 0.25]]
    assert snapshot.keys == ("h1", "h1")
    assert snapshot.rules.weighting == "categories"


@pytest.mark.parametrize(
    ("questions", "scores", "cause"),
    [
        (QUESTIONS, SCORES[:3], "'b' has no score on item 'q2'"),
        (QUESTIONS, SCORES[:2], "'a' has no score on item 'q2'"),
        (QUESTIONS, [*SCORES, SCORES[0]], "'b' has more than one score on item 'q1'"),
        (QUESTIONS, [*SCORES[:3], ("q2", "b", 1.01)], "'b' scores 1.01 on item 'q2'"),
        (QUESTIONS[:1], SCORES, "'q1' has scores but is not among the questions"),
        ([*QUESTIONS, ("q1", "maths", "sums", "h2")], SCORES, "'q1' is listed more than once"),
        ([QUESTIONS[0], ("q1", "code", "repair", None)], SCORES, "a record has no key"),
    ],
)
def test_inconsistent_parquet_pair_is_refused(questions, scores, cause, load):
    with pytest.raises(InputError, match=f"livebench.*{cause}"):
        load("livebench", parquet_pair("livebench", questions, scores))


@pytest.mark.parametrize(
    ("name", "files", "cause"),
    [
        ("swe_verified", json_lines(a={"x__y-1": 1}, b={}), "'b' has no score on item 'x__y-1'"),
        ("swe_verified", {"responses.jsonl": b"{}"}, "'responses' is missing"),
        ("mmlu_pro", predictions(a=[(1, "law", "A", "A")] * 2), "more than one score on item '1'"),
        ("terminal_bench_4", score_matrix(scores=[[np.nan, 1], [0, 1]]), "has no score"),
        ("mmlu_pro", {"outputs.zip": b"text"}, "not a zip file"),
    ],
)
def test_unreadable_file_is_refused_by_name(name, files, cause, load):
    with pytest.raises(InputError, match=f"{name} from {next(iter(files))}: .*{cause}"):
        load(name, files)


@pytest.mark.parametrize("values", [5, 7])
def test_matrix_of_another_size_is_refused(values, load):
    facts = {"models": ["a", "b"], "scenarios": {"gsm": {"category": "G", "columns": {"sums": 3}}}}
    with pytest.raises(InputError, match=r"gsm\.jbl has .* 2 × 3 scores take 289"):
        load("helm_lite", {"gsm.jbl": joblib([0] * values)}, **facts)


def test_two_models_that_come_to_share_a_name_are_refused(load):
    with pytest.raises(InputError, match="model 'a' appears 2 times"):
        load("terminal_bench_4", score_matrix(models=["a / 1", "a / 2"]))
