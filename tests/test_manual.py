"""The manual's examples run, in order, as a new user would type them."""

import re
import shlex
import sys

import pytest

from false_progress.cli import main
from false_progress.resources import resource


@pytest.mark.parametrize(
    ("page", "written"),
    [
        (
            "guide.md",
            [
                f"runs/{name}/report.html"
                for name in ("example", "mine", "ci", "from-python", "adapter")
            ],
        ),
        ("policies.md", ["board.json"]),
    ],
)
def test_the_examples_run(page, written, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    text, namespace = (resource("content") / page).read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(code, namespace)
        else:
            program, *arguments = shlex.split(code)
            assert (program, main(arguments)) == ("false-progress", 0), code
    assert all((tmp_path / file).is_file() for file in written)
