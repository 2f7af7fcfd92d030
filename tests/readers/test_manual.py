"""The manual's page on formats says what the code does."""

import dataclasses
import re
from pathlib import Path

from false_progress.errors import Option
from false_progress.plumbing import limits
from false_progress.readers import ReadOptions, sources
from false_progress.readers.formats import FORMATS
from support.harness_logs import board, read, write

PAGE = (Path(__file__).parents[2] / "content" / "formats.md").read_text(encoding="utf-8")


def test_its_example_tables_read_alike(tmp_path):
    long, wide = re.findall(r"```text\n(.*?)```", PAGE, re.S)
    for text in (long, wide):
        assert board(read(write(tmp_path / "t.csv", text))) == {"large": 75, "small": 50}


def test_it_names_every_option_and_format():
    flags = {Option(field.name).flag for field in dataclasses.fields(ReadOptions)}
    prose = re.sub(r"```sh.*?```", "", PAGE, flags=re.S)
    assert set(re.findall(r"--[a-z][a-z-]+(?=[ `])", prose)) - {"--output", "--check"} == flags
    assert all(f"`{name}`" in PAGE for name in FORMATS)


def test_each_harness_has_a_block_that_ends_with_our_command():
    blocks = re.findall(r"```sh\n(.*?)\n```", PAGE.partition("## Harnesses")[2], re.S)
    assert len(blocks) == len(FORMATS) - 1
    assert all(block.splitlines()[-1].startswith("false-progress read ") for block in blocks)


def test_its_limits_are_the_real_ones():
    counts = limits.MAX_ITEMS, limits.MAX_MODELS, limits.MAX_TASKS, limits.MAX_CELLS
    sizes = min(limits.MAX_FILE_BYTES, limits.MAX_DECOMPRESSED_BYTES), sources.MAX_DOCUMENT_BYTES
    assert re.findall(r"\| (\d[\w, ]*) \|", PAGE.partition("## Limits")[2]) == [
        *(f"{count:,}" for count in counts),
        *(f"{size // 2**30} GiB" for size in sizes),
        str(limits.MAX_NESTING),
    ]
