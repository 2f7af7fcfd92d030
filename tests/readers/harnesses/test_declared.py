"""The harnesses that are short declarations, in the layouts that they write today."""

import pandas as pd
import pytest

from support.harness_logs import DATE, board, read, refusal, warned, write_json, write_lines

SCORES = {"a": [1, 1, 1, 0], "b": [0, 1, 0, 0]}
RIGHT = {"a": 75, "b": 25}


def reproduces(reading, figures):
    return f"{figures} of its {figures} " in reading.choices["harness's summary"]


def lighteval_run(root, model, tasks, *, is_higher=True, date=DATE):
    metrics = [
        {"metric_name": "bleu", "higher_is_better": True},
        {"metric_name": ["em", "pem"], "higher_is_better": {"em": is_higher, "pem": is_higher}},
    ]
    for task, scores in tasks.items():
        rows = [
            {
                "doc": {"id": str(n), "query": f"{task} {n}?", "choices": ["x"], "specific": None},
                "metric": {"pem": 1, "bleu": {"golds": ["x"]}, "em": score},
                "model_response": {"text": ["x"]},
            }
            for n, score in enumerate(scores)
        ]
        (folder := root / "details" / model / date).mkdir(parents=True, exist_ok=True)
        pd.DataFrame(rows[:: -1 if model == "b" else 1]).to_parquet(
            folder / f"details_{task}_0_{date}.parquet"
        )
    summary = {
        "config_general": {"model_name": model},
        "results": {f"{task}|0": {"em": sum(own) / len(own)} for task, own in tasks.items()},
        "config_tasks": {f"{task}|0": {"metrics": metrics} for task in tasks},
    }
    write_json(root / "results" / model / f"results_{date}.json", summary)


def test_lighteval_takes_the_first_metric_that_is_a_mean_and_tasks_count_equally(tmp_path):
    for day, (model, scores) in enumerate(SCORES.items(), 1):
        lighteval_run(
            tmp_path, model, {"law": scores, "art": [1, 1]}, date=f"2031-03-0{day}T09-00-00"
        )
    reading = read(tmp_path)
    assert board(reading) == {"a": 87.5, "b": 62.5}
    assert reading.snapshot.scores[1].tolist() == [1, 1, *SCORES["b"]]
    assert reproduces(reading, 4)
    assert "'pem'" in reading.choices["metric"]
    assert "cannot be averaged" in refusal(tmp_path, metric="bleu")
    assert "--save-details" in refusal(tmp_path / "results")
    assert board(read(tmp_path / "details", metric="em")) == board(reading)


def test_lighteval_says_where_lower_is_better(tmp_path):
    lighteval_run(tmp_path, "a", {"law": [1, 0]}, is_higher=False)
    assert "for which lower is better" in refusal(tmp_path)


def test_evalscope_follows_the_primary_metric_and_joins_repeats(tmp_path):
    for model, scores in SCORES.items():
        rows = [
            {
                "index": 2 * n + repeat,
                "messages": [
                    {"role": "user", "content": f"Q{n}"},
                    {"role": "assistant", "content": model, "source": "generate"},
                ],
                "sample_score": {"score": {"value": {"format": 1, "acc": score}}, "group_id": n},
            }
            for n, score in enumerate(scores)
            for repeat in range(2)
        ]
        write_lines(tmp_path / "reviews" / model / "mmlu_pro_high_school.jsonl", rows)
        metrics = [
            {
                "identity": {"name": name, "aggregation": "mean"},
                "semantics": {"direction": "higher_is_better"},
                "categories": [{"subsets": [{"name": "high_school", "score": score}]}],
            }
            for name, score in (("format", 1), ("accuracy", sum(scores) / 4))
        ]
        report = {"dataset_name": "mmlu_pro", "metrics": metrics}
        report["primary_metric_identity"] = metrics[1]["identity"]
        write_json(tmp_path / "reports" / model / "mmlu_pro.json", report)
        write_json(tmp_path / "reports" / model / "mmlu.json", {"dataset_name": "mmlu"})
    reading = read(tmp_path)
    assert (board(reading), reading.snapshot.categories) == (RIGHT, ("mmlu_pro",) * 4)
    assert reproduces(reading, 2)
    assert "reviews" in refusal(tmp_path / "reports")


def test_bfcl_needs_the_results_for_its_ids_and_leaves_out_what_it_does_not_score(tmp_path):
    for model, scores in SCORES.items():
        failures = [{"id": f"m_{n}", "valid": False} for n, score in enumerate(scores) if not score]
        summary = {"accuracy": sum(scores) / 4, "total_count": 4}
        folder = tmp_path / "score" / model / "agentic" / "memory"
        write_lines(folder / "BFCL_v4_memory_kv_score.json", [summary, *failures])
        write_lines(folder / "BFCL_v4_format_sensitivity_score.json", [summary])
    assert "lists only the items that failed" in refusal(tmp_path)
    for model in SCORES:
        ids = [{"id": name} for name in ("m_prereq_0", "m_0", "m_1", "m_2", "m_3")]
        folder = tmp_path / "result" / model / "agentic" / "memory"
        write_lines(folder / "BFCL_v4_memory_kv_result.json", ids)
    for path in (tmp_path, tmp_path / "score"):
        assert board(read(path)) == RIGHT
        assert reproduces(read(path), 2)
    assert "bfcl evaluate" in refusal(tmp_path / "result")


def test_evalplus_passes_only_what_passes_the_base_tests_too(tmp_path):
    for model, scores in SCORES.items():
        problems = {
            f"HumanEval/{n}": [
                {"base_status": "pass" if score else "timeout", "plus_status": "pass"},
                {"base_status": "pass", "plus_status": "pass" if score else "fail"},
            ]
            for n, score in enumerate(scores)
        }
        write_json(tmp_path / f"{model}_eval_results.json", {"date": "", "eval": problems})
    assert board(read(tmp_path)) == RIGHT
    assert board(read(tmp_path, metric="base")) == {"a": 87.5, "b": 62.5}


@pytest.mark.parametrize("as_lines", [False, True])
def test_in_promptfoo_each_prompt_of_a_provider_is_a_model_and_an_error_fails(tmp_path, as_lines):
    labels = ["terse", "Answer this, and be brief about it: {{q}}"]
    rows = [
        {
            "provider": {"id": "p"},
            "prompt": {"label": labels[column]},
            "promptIdx": column,
            "testIdx": n,
            "vars": {"q": n},
            "success": bool(score),
            "score": 0.5,
            "failureReason": 0 if score else 1 + n % 2,
        }
        for column, scores in enumerate(SCORES.values())
        for n, score in enumerate(scores)
    ]
    whole = [{"evalId": "x", "results": {"results": rows}}]
    reading = read(write_lines(tmp_path / "out.jsonl", rows if as_lines else whole))
    assert sorted(board(reading).values()) == [25, 75]
    assert board(reading)["p (prompt=terse)"] == 75
    assert "brief" not in reading.describe()
    assert reading.counts["missing scores counted as zero"] == 2


def test_terminal_bench_reads_the_trials_of_an_unfinished_run_and_names_its_model(tmp_path):
    for model, scores in SCORES.items():
        trials = [
            {"trial_name": f"t{n}.1-of-1", "task_id": f"t{n}", "is_resolved": bool(score) or None}
            for n, score in enumerate(scores)
        ]
        folder = tmp_path / f"run-{model}"
        write_json(folder / "run_metadata.json", {"agent_name": "bot", "model_name": model})
        for trial in trials:
            write_json(folder / trial["task_id"] / trial["trial_name"] / "results.json", trial)
    write_json(folder / "results.json", {"results": trials, "accuracy": 0.5})
    reading = read(tmp_path)
    assert board(reading) == {"bot__a": 75, "bot__b": 25}
    assert warned(reading, "25%", "50%")
    assert "repeats averaged into their item" not in reading.counts


@pytest.mark.parametrize("axes", [{"variant": "l", "statistic": "recall"}, {}])
def test_evalscope_finds_a_reports_metric_under_the_reviews_spelling(tmp_path, axes):
    for model, scores in SCORES.items():
        values = [{"bleu-1": 1, "Rouge-L-P": 0.5, "Rouge-L-R": score} for score in scores]
        rows = [{"index": n, "sample_score": {"score": {"value": v}}} for n, v in enumerate(values)]
        write_lines(tmp_path / "reviews" / model / "qa_default.jsonl", rows)
        rouge = {"name": "rouge", "dimensions": axes}
        metrics = [
            {"identity": {"name": "bleu", "dimensions": {"ngram": 1}}, "num": 4, "score": 1},
            {"identity": rouge, "num": 4, "score": sum(scores) / 4},
        ]
        report = {"dataset_name": "qa", "metrics": metrics, "primary_metric_identity": rouge}
        write_json(tmp_path / "reports" / model / "qa.json", report)
    assert board(read(tmp_path)) == RIGHT
    assert reproduces(read(tmp_path), 2)


@pytest.mark.parametrize("failed", [range(4), [1], [2, 3]])
def test_in_promptfoo_a_failed_call_gives_way_to_its_rerun(tmp_path, failed):
    def calls(model, tests, errors=()):
        place = {"provider": {"id": model}, "promptIdx": list(SCORES).index(model)}
        return [
            place
            | {"testIdx": at, "vars": {"q": n}, "success": bool(SCORES[model][n])}
            | {"failureReason": 2 if n in errors else 0}
            for at, n in enumerate(tests)
        ]

    write_lines(tmp_path / "1.jsonl", calls("a", range(4), failed) + calls("b", range(4), failed))
    write_lines(tmp_path / "2.jsonl", calls("a", failed) + calls("b", failed))
    reading = read(tmp_path)
    assert board(reading) == {"a": 75, "b": 25}
    assert len(reading.snapshot.items) == 4
    assert reading.counts["failed calls made again, left out"] == 2 * len(failed)
