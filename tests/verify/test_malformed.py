"""Whatever a bundle holds, with hashes to match, the answer is a verdict and never a traceback."""

import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from support.bundles import (
    SAVED,
    copy_bundle,
    edited_json,
    holder,
    leaves,
    read_manifest,
    read_table,
    rehash,
    write_table,
)
from support.commands import run

FEWER = settings(max_examples=settings().max_examples // 3)  # Each one verifies a whole bundle.
RETIRED = ("sizing.parquet", "sizing.csv", "items_needed.csv")
FILES = [file for file in read_manifest(SAVED[1])["files"] if file not in RETIRED]
NUMBERS = st.sampled_from([0, 1, -1, 2, 0.5, 10**6, 2**63 - 1, 1e308, float("inf"), float("nan")])
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.sampled_from([10**400, "", "main", "\ud800", "../x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("a"), inner),
    max_leaves=3,
)
CELLS = NUMBERS | st.sampled_from(
    [None, True, "", "task", b"\xff", [], [1], [[1]], [None], {"a": 1}, datetime.date.max]
)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("malformed")


def verify(*arguments):
    code, out, err = run("verify", "--allow-code-changes", *arguments)
    return code, out + err


def first_failure(folder):
    return verify(folder)[1].partition("FAILED")[2]


def examine(folder, original):
    code, output = verify(folder, "--inputs")
    if code == 0:
        code, output = verify(original, "--run", folder)
    assert ("FAILED" if code else "agrees with") in output


@pytest.mark.slow
@FEWER
@given(data=st.data(), file=st.sampled_from(["manifest.json", "walkthrough.json"]))
def test_any_value_anywhere_in_a_document(science, scratch, data, file):
    folder = copy_bundle(science, scratch)
    with edited_json(folder, file) as document:
        part = data.draw(st.sampled_from(list(document)))
        path = data.draw(st.sampled_from(list(leaves(document[part], (part,)))))
        path = path[: len(path) - data.draw(st.integers(0, len(path) - 1))]
        if data.draw(st.integers(0, 4)):
            holder(document, path)[path[-1]] = data.draw(VALUES)
        else:
            del holder(document, path)[path[-1]]
    examine(folder, science)


@pytest.mark.slow
@FEWER
@given(data=st.data(), file=st.sampled_from(FILES), patch=st.binary(max_size=3))
def test_any_bytes_in_a_file(science, scratch, data, file, patch):
    folder = copy_bundle(science, scratch)
    content = (folder / file).read_bytes()
    start = data.draw(st.integers(0, len(content)))
    rest = content[start + len(patch) :] if patch else b""
    (folder / file).write_bytes(content[:start] + patch + rest)
    rehash(folder, file)
    examine(folder, science)


@pytest.mark.slow
@FEWER
@given(data=st.data(), cell=CELLS, everywhere=st.booleans())
def test_any_cell_in_a_table(science, win_rates, scratch, data, cell, everywhere):
    source = data.draw(st.sampled_from([science, win_rates[1], SAVED[1], SAVED[3]]))
    folder = copy_bundle(source, scratch / source.parent.name)
    files = [name for name in read_manifest(source)["files"] if not name.endswith(".json")]
    file = data.draw(st.sampled_from(files))
    table = read_table(folder, file)
    column = data.draw(st.sampled_from(list(table.columns)))
    cells = [cell] * len(table) if everywhere else list(table[column])
    cells[data.draw(st.integers(0, len(table) - 1))] = cell
    try:
        write_table(folder, file, table.assign(**{column: cells}))
    except (pa.ArrowException, OverflowError, TypeError):
        reject()  # Not every mixture of cells can be stored.
    examine(folder, science)


@pytest.mark.parametrize("file", [name for name in FILES if not name.endswith(".json")])
def test_a_missing_column_or_an_empty_table_is_named(science, file, tmp_path):
    folder, table = copy_bundle(science, tmp_path), read_table(science, file)
    for changed in (table.iloc[:, :-1], table[:0]):
        write_table(folder, file, changed)
        assert file in first_failure(folder)


def test_a_repeated_column_is_named(science, tmp_path):
    folder = copy_bundle(science, tmp_path)
    table = pq.read_table(folder / "genuine.parquet")
    pq.write_table(table.append_column("reused", table["reused"]), folder / "genuine.parquet")
    rehash(folder, "genuine.parquet")
    assert "repeats the column 'reused'" in first_failure(folder)


@pytest.mark.parametrize(
    ("section", "key", "value", "message"),
    [
        ("protocol", "trials", 10**12, "protocol.trials is not valid (Expected int <= 5000)"),
        ("protocol", "trials", 5000, "where the protocol implies 5,000 (trial)"),
        ("protocol", "resamples", 10**9, "protocol.resamples is not valid"),
        ("protocol", "budgets", [4, 2], "budgets must rise from 1"),
        ("protocol", "studies", [], "protocol.studies is not valid"),
        ("snapshot", "models", 10**9, "snapshot.models is not valid"),
    ],
)
def test_an_absurd_manifest_is_refused_by_name(science, section, key, value, message, tmp_path):
    folder = copy_bundle(science, tmp_path)
    with edited_json(folder) as manifest:
        manifest[section][key] = value
    assert message in first_failure(folder)
