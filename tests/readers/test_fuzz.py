"""Whatever is done to a file of any format, reading gives a result or an `InputError`."""

import gzip
import io
import json
import math
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from false_progress.errors import InputError
from false_progress.readers import ReadOptions, read_scores
from support import harness_logs as logs
from support.harness_tables import CSV, LONG, WIDE

fuzz = settings(max_examples=int(os.environ.get("FALSE_PROGRESS_FUZZ_EXAMPLES", "20")))


def workbook():
    WIDE.to_excel(buffer := io.BytesIO())
    return buffer.getvalue()


TABLES = {
    "wide.csv": CSV,
    "long.tsv": LONG.to_csv(sep="\t"),
    "wide.csv.gz": gzip.compress(CSV.encode(), mtime=0),
    "long.jsonl": LONG.to_json(orient="records", lines=True),
    "records.json": LONG.to_json(orient="records"),
    "columns.json": WIDE.to_json(),
    "split.json": WIDE.to_json(orient="split"),
    "long.parquet": LONG.to_parquet(),
    "wide.xlsx": workbook(),
}
HARNESSES = ("lm-eval", "eval", "zstd", "inspect", "helm", "livebench", "swebench", "harbor")
CASES = ("lighteval-details", "evalscope-reviews", "bfcl-failures-only", "evalplus-results")
CASES += ("promptfoo-output", "terminal-bench-1", "inspect-grouped-metric", "inspect-headline")
CASES += ("irt-successes-and-trials", "json-key-ignored-for-prompt", "json-id-to-bool")
CASES += ("success-flag-beats-nested-score", "lm-eval-weighting-from-first-run")
CASES += ("pivot-margins", "two-row-header", "merged-cells", "two-columns-a-model")
HARNESSES += CASES
JSON_KINDS = [kind for kind in (*TABLES, *HARNESSES) if ".json" in kind or "." not in kind]
JSON_KINDS = [kind for kind in JSON_KINDS if kind not in ("eval", "zstd", *CASES[-4:])]


def write_run(root, kind, model):
    samples = [logs.inspect_sample(n, value) for n, value in enumerate(["C", 0.5, None])]
    match kind:
        case "lm-eval":
            summary = {
                "results": {"t": {"acc,none": 1}, "g": {"acc,none": 1}},
                "group_subtasks": {"g": ["t"]},
                "configs": {"t": {"metric_list": [{"metric": "acc"}]}},
                "n-samples": {"t": {"effective": 2}},
            }
            rows = [logs.lm_eval_row(n, acc=1) for n in range(2)]
            logs.lm_eval_run(root / model, model, {"t": rows}, **summary)
        case "eval" | "zstd" | "inspect":
            path = root / f"{model}.{'json' if kind == 'inspect' else 'eval'}"
            reductions = [{"scorer": "match", "samples": [{"sample_id": 0, "value": 1}]}]
            fields = {"reductions": reductions, "config": {"epochs_reducer": ["max"]}}
            logs.inspect_log(path, model, samples, accuracy=0.75, zstd=kind == "zstd", **fields)
        case "helm":
            stats = [logs.helm_stat("exact_match", 0.5)]
            logs.helm_run(root, model, logs.helm_entries([1, 0]), stats=stats, texts="xy")
        case "livebench":
            logs.livebench_file(root / model, logs.livebench_rows(model, [1, 0.5]))
            logs.write(root / "all_groups.csv", "model,average,math\na,75,75\n")
        case "swebench":
            logs.swebench_report(root / f"{model}.run.json", logs.SWE_IDS[:2])
            details = {name: {"resolved": True} for name in logs.SWE_IDS}
            entry = {"name": "c", "resolved": 100, "per_instance_details": details}
            logs.write_json(root / "site.json", {"leaderboards": [{"results": [entry]}]})
        case "harbor":
            logs.harbor_job(root / model, model, {"x__1": 1, "y__1": None}, mean=0.5)
        case _ if kind in CASES:
            shutil.copytree(Path(__file__).parent / "fixtures" / kind, root, dirs_exist_ok=True)
        case _:
            logs.write(root / kind, TABLES[kind])


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folders = {kind: tmp_path_factory.mktemp("fuzz") for kind in (*TABLES, *HARNESSES)}
    for kind, root in folders.items():
        for model in "ab":
            write_run(root, kind, model)
        assert len(read_scores(root).snapshot.models) >= 2
    return folders


def check_outcome(root, options):
    """A reading or a refusal. Either way, what is shown is printable."""
    try:
        reading = read_scores(root, options)
        shown = reading.describe() + "".join(reading.doubts + reading.warnings)
    except InputError as error:
        shown = str(error)
    assert b"\x1b" not in shown.encode("utf-8")


def check_changed(root, data, change):
    path = data.draw(st.sampled_from(sorted(p for p in root.rglob("*.*") if p.is_file())))
    options = ReadOptions(
        missing=data.draw(st.sampled_from([None, "zero", "drop-items", "drop-models"]))
    )
    original = path.read_bytes()
    try:
        path.write_bytes(change(path, original))
        check_outcome(root, options)
    finally:
        path.write_bytes(original)


TOKENS = [b"", b'"', b",", b"\n", b"\r", b"\t", b"\0", b"\x1b", b"\xff", b"[", b"}", b"-", b"9e999"]
TOKENS += [b"null", b"#", b" ", b"%", b"\\ud800", b"item", b"model", b"score", b"\xef\xbb\xbf"]


@pytest.mark.parametrize("kind", [*TABLES, *HARNESSES])
@fuzz
@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_mutated_and_truncated_bytes(folders, kind, data, random):
    def mutate(path, content):
        for _ in range(random.randint(1, 3)):
            at, span = random.randint(0, len(content)), random.choice([0, 1, 1, 4, 30])
            new = random.choice([random.choice(TOKENS), random.randbytes(span), content[at:][:60]])
            content = content[:at] + new + content[at + span :] * (random.random() > 0.1)
        return content

    check_changed(folders[kind], data, mutate)


ODD = [None, True, -1, 0, 7, 10**400, math.nan, math.inf, "", " ", "C", "\x1b[2J", "\ud800", "a"]
ODD += [[], {}, [[]], [None], [{}], {"": {}}, {"\ud800": 1}, ["x", 1]]


@pytest.mark.parametrize("kind", JSON_KINDS)
@fuzz
@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_json_with_values_of_the_wrong_kind(folders, kind, data, random):
    def slots(value):
        keys = (
            value
            if isinstance(value, dict)
            else range(len(value))
            if isinstance(value, list)
            else ()
        )
        return [slot for key in keys for slot in [(value, key), *slots(value[key])]]

    def mutate(path, content):
        if path.suffix in (".csv", ".parquet"):
            return content
        is_lines = path.suffix == ".jsonl" or path.name.startswith("BFCL")
        values = list(map(json.loads, content.splitlines() if is_lines else [content]))
        for parent, key in random.choices(slots(values), k=random.randint(1, 3)):
            if isinstance(parent, dict) and random.random() < 0.3:
                parent[random.choice(["x", "", "\ud800"])] = parent.pop(key, None)
            else:
                parent[key] = random.choice(ODD)
        return "\n".join(map(json.dumps, values)).encode()

    check_changed(folders[kind], data, mutate)


@fuzz
@given(
    st.lists(
        st.sampled_from(["item", "task", "model", "score", "prompt", "a", "b", "", 3]), max_size=5
    ),
    st.lists(
        st.lists(st.sampled_from([*ODD, 1, 0.5, b"\xff", pd.NaT, 1j, (1,)]), min_size=5), max_size=4
    ),
)
def test_frames_of_anything(names, rows):
    cells = [row[: len(names)] for row in rows]
    frame = pd.DataFrame(cells, columns=names, dtype=object)
    with suppress(OverflowError, UnicodeError):
        frame = frame.infer_objects()
    with suppress(InputError):
        scores = read_scores(frame, ReadOptions(missing="zero")).snapshot.scores
        assert ((scores >= 0) & (scores <= 1)).all()
