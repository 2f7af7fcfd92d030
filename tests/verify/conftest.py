from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from false_progress.bundles.verify import inputs
from support.bundles import generated, make_bundle
from support.commands import run


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """A bundle of some studies of `terminal_science`. Copy it before changing it."""

    @cache
    def bundle(*studies):
        return make_bundle(tmp_path_factory.mktemp("made") / "terminal_science", studies=studies)

    return bundle


@pytest.fixture(scope="session")
def science(made):
    return made("main", "policy", "variance", "defence")


@pytest.fixture(scope="session")
def win_rates(tmp_path_factory):
    """A snapshot and its bundle, with the files and columns that `science` lacks."""
    snapshot = generated(ranking="win_rate", feedback="category", weighting="categories")
    folder = tmp_path_factory.mktemp("win_rates") / "generated"
    return snapshot, make_bundle(folder, snapshot, studies=["main", "richness", "policy"], trials=2)


@pytest.fixture(scope="session")
def dated(tmp_path_factory):
    """A snapshot in which every model sets a record, and its bundle."""
    snapshot = generated(tasks=2, size=40, levels=5)
    rising = np.array(snapshot.models)[snapshot.scores.mean(axis=1).argsort()]
    dates = {model: f"{2020 + 2 * place}-01-01" for place, model in enumerate(rising)}
    snapshot, folder = replace(snapshot, dates=dates), tmp_path_factory.mktemp("dated") / "b"
    return snapshot, make_bundle(folder, snapshot, studies=["records"], trials=1)


@pytest.fixture
def verify_command():
    """Run `verify`, giving its exit code and all that it printed."""

    def verify(*arguments):
        code, out, err = run("verify", *arguments)
        return code, out + err

    return verify


@pytest.fixture
def take_inputs_from(monkeypatch):
    """Have `--inputs` find a snapshot that is not in the catalogue."""
    return lambda snapshot: monkeypatch.setattr(inputs, "load_snapshot", lambda name: snapshot)
