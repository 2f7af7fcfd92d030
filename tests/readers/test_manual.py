"""The manual's page on formats says what the code does."""

import dataclasses
import re
from pathlib import Path

from false_progress.cli import main
from false_progress.errors import Option
from false_progress.plumbing import limits
from false_progress.readers import ReadOptions, sources
from false_progress.readers.formats import FORMATS
from support.harness_logs import board, read, write

PAGE = (Path(__file__).parents[2] / "content" / "formats.md").read_text(encoding="utf-8")
OTHERS = {"--output", "--check", "--save-details"}


def test_its_example_tables_read_alike(tmp_path):
    long, wide = re.findall(r"```text\n(.*?)```", PAGE, re.S)
    for text in (long, wide):
        assert board(read(write(tmp_path / "t.csv", text))) == {"large": 75, "small": 50}


def test_its_example_of_advice_is_what_the_command_prints(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "scores.csv", "item,small,large\n007,1,1\n008,-0.02,0.5\n")
    assert main(["read", "scores.csv"]) == 2
    shown = re.search(r"```console\n.*?\n(.*?)```", PAGE, re.S)[1]
    assert capsys.readouterr().err.split() == shown.split()


def test_it_names_every_option_and_format():
    flags = {Option(field.name).flag for field in dataclasses.fields(ReadOptions)}
    prose = re.sub(r"```.*?```", "", PAGE, flags=re.S)
    assert set(re.findall(r"--[a-z][a-z-]+(?=[ `])", prose)) - OTHERS == flags
    assert all(f"`{name}`" in PAGE for name in FORMATS)


def test_its_limits_are_the_real_ones():
    counts = limits.MAX_ITEMS, limits.MAX_MODELS, limits.MAX_TASKS, limits.MAX_CELLS
    sizes = min(limits.MAX_FILE_BYTES, limits.MAX_DECOMPRESSED_BYTES), sources.MAX_DOCUMENT_BYTES
    assert re.findall(r"\| (\d[\w, ]*) \|", PAGE.partition("## Limits")[2]) == [
        *(f"{count:,}" for count in counts),
        *(f"{size // 2**30} GiB" for size in sizes),
    ]
