"""Run `false-progress` as a shell would, but in this process."""

import io
from contextlib import redirect_stderr, redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

(SCRIPT,) = entry_points(group="console_scripts", name="false-progress")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def run(*words):
    # Unlike `StringIO`, these encode their text, as a terminal's streams do.
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        code = SCRIPT.load()([str(word) for word in words])
    return Outcome(code, *(stream.detach().getvalue().decode() for stream in (out, err)))


def succeed(*words):
    outcome = run(*words)
    assert outcome.code == 0, outcome.err
    return outcome


def refusal(*words, code=2):
    """The message of a command that must end with this code."""
    outcome = run(*words)
    assert outcome.code == code, outcome.err
    return outcome.err


def snapshot_scores(name):
    """A public snapshot as a wide table, as a board that starts from it exports it."""
    with TemporaryDirectory() as folder:
        board, ended = Path(folder, "board"), Path(folder, "ended")
        succeed("board", "init", board, "--benchmark", name, "--policy", "task")
        succeed("board", "close", board, "--output", ended)
        return pd.read_csv(ended / "scores.csv")
