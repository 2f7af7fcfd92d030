import json

import numpy as np
import pandas as pd
import pytest

from support.commands import run


class Files:
    """A folder with 100 open and 100 guarded items, on which two models solve 50 and 40."""

    def __init__(self):
        for side, prefix, start in (("open", "q", 0), ("guarded", "g", 26)):
            models = {"good": self.solving(50), "poor": np.roll(self.solving(40), start)}
            labels = {"item": self.ids(prefix), "task": ["a", "b"] * 50}
            pd.DataFrame(labels | models).to_csv(f"{side}.csv", index=False)

    @staticmethod
    def ids(prefix):
        return [f"{prefix}{number:02}" for number in range(100)]

    @staticmethod
    def solving(count):
        return (np.arange(100) < count).astype(int)

    def entry(self, count, prefix="q"):
        table = pd.DataFrame({"item": self.ids(prefix), "score": self.solving(count)})
        table[::-1].to_csv(path := f"{prefix}-entry.csv", index=False)
        return path

    def run(self, *words):
        return run("board", *words)

    def init(self, policy="guarded:1:100", *options, file="board"):
        guarded = ["--guarded", "guarded.csv"] if policy.startswith(("guarded", "sealed")) else []
        code, _, error = self.run("init", file, "open.csv", "--policy", policy, *guarded, *options)
        assert code == 0, error

    def submit(self, opened, guarded=None, *options, id, team="team", name="entry", file="board"):
        more = [] if guarded is None else ["--guarded", self.entry(guarded, "g")]
        who = ["--team", team, "--name", name, "--id", id]
        return self.run("submit", file, self.entry(opened), *more, *who, *options)

    def show(self, file="board"):
        return json.loads(self.run("show", file)[1])


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Files()
