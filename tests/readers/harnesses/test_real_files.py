"""Files that the harnesses really wrote, against the figures recorded beside them."""

import json

import pytest

from false_progress.readers import ReadOptions, read_scores
from false_progress.readers.export import as_frame
from support.harness_logs import board, refusal, warned


@pytest.fixture
def cases(shared):
    """Each expectation of a harness's sets, with its set's folder."""

    def of(harness):
        folder = shared / "formats" / harness
        sets = json.loads((folder / "SOURCE.json").read_text(encoding="utf-8"))
        found = [(folder / each["set"], case) for each in sets for case in each["expected"]]
        assert found
        return found

    return of


def read(path, **options):
    return read_scores([path], ReadOptions(**options), purpose="preview")


def score(reading, model):
    return pytest.approx(board(reading)[model] / 100)


def test_lm_eval(cases):
    for folder, case in cases("lm_eval"):
        metric, filter = case["metric"].split(",")
        if not case["rows"]:
            assert "has no filter" in refusal(folder / case["file"], filter=filter)
            continue
        reading = read(folder / case["file"])
        assert reading.choices["metric"].startswith(metric)
        assert reading.choices["filter"].startswith(filter)
        assert score(reading, case["model"]) == case["recomputed"]
        assert reading.snapshot.tasks == (case["task"],) * case["rows"]
        differs = case["rows"] != case["n_reported"]
        assert warned(reading, f"says {100 * case['reported']:g}%") == differs


def test_inspect(cases):
    for folder, case in cases("inspect"):
        path = folder / case["file"]
        if case["recomputed"] is None:
            assert "no sample has a score" in refusal(path)
            continue
        reading = read(path)
        assert score(reading, case["model"]) == case["recomputed"]
        assert reading.snapshot.tasks == (case["task"],) * case["items"]
        repeats = reading.counts.get("repeats averaged into their item", 0)
        assert case["items"] + repeats == case["rows"]
        assert "reproduce 1 of its 1" in reading.choices["harness's summary"]


def test_helm(cases):
    for folder, case in cases("helm"):
        reading = read(folder / case["run"], filter=None if case["split"] == "test" else "valid")
        assert score(reading, case["model"]) == case["recomputed"]
        assert len(reading.snapshot.items) == case["items"]
        assert "reproduce 1 of its 1" in reading.choices["harness's summary"]


def test_livebench(cases):
    for folder, case in cases("livebench"):
        missing = None if case["rows"] == 1000 else "drop-items"
        reading = read(folder, missing=missing)
        assert score(reading, case["model"]) == case["recomputed"] / 100
        assert len(reading.snapshot.items) == case["rows"]
        assert len(reading.snapshot.layout.tasks) == case["tasks"]
        flat = read(folder, missing=missing, weighting="items")
        assert score(flat, case["model"]) == case["wrong_flat_mean"] / 100


def test_swebench(cases):
    for folder, case in cases("swebench"):
        reading = read(folder / case.get("file", ""))
        assert score(reading, case["model"]) == case["recomputed"] / (1 if "total" in case else 100)
        assert len(reading.snapshot.items) == case.get("total", case.get("items"))
        assert not reading.warnings


def test_harbor(cases):
    for folder, case in cases("harbor"):
        reading = read(folder)
        assert score(reading, case["model"]) == case["recomputed"]
        assert len(reading.snapshot.items) == case["trials"]
        assert "reproduce 2 of its 2" in reading.choices["harness's summary"]


@pytest.fixture
def source(shared):
    """A harness's folder, and the right scores that are recorded in it."""

    def of(harness):
        folder = shared / "formats" / harness
        return folder, json.loads((folder / "SOURCE.json").read_text("utf-8"))["right_scores"]

    return of


def test_lighteval(source):
    folder, right = source("lighteval")
    for model, figures in right.items():
        assert score(read(folder), f"Qwen/{model}") == figures["f1_of_these_100_rows"]
        assert warned(read(folder), f"{100 * figures['summary_f1_all_rows']:.2f}%")


def test_evalscope(source):
    folder, right = source("evalscope")
    frame = as_frame((reading := read(folder)).snapshot)
    for name, figure in right.items():
        model, dataset = name.split("@")
        assert frame[model][frame["category"] == dataset].mean() == pytest.approx(figure)
    assert "reproduce 6 of its 6" in reading.choices["harness's summary"]


def test_bfcl(source):
    folder, right = source("bfcl")
    for name, figures in right.items():
        reading = read(folder / name)
        assert score(reading, "openai_gpt-oss-120b") == figures["accuracy"]
        assert len(reading.snapshot.items) == figures["total_count"]
    assert len(read(folder, models_by_folder=True).snapshot.models) == 2


@pytest.mark.parametrize("tests", ["base", "plus"])
def test_evalplus(source, tests):
    folder, right = source("evalplus")
    for name, figures in right.items():
        assert score(read(folder, metric=tests), name.partition("_samples")[0]) == figures[tests]


def test_promptfoo(source):
    folder, right = source("promptfoo")
    assert score(read(folder), "openai:chat:gpt-4o-mini") == right["passed"] / right["of"]


def test_terminal_bench(source):
    folder, right = source("terminal_bench_1")
    assert board(read(folder)) == {model: 100 * figure for model, figure in right.items()}
    assert "reproduce 2 of its 2" in read(folder).choices["harness's summary"]
