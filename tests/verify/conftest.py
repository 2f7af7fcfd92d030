import pytest

from false_progress.cli import main
from support.bundles import generated, make_bundle


@pytest.fixture(scope="session")
def science(tmp_path_factory):
    """Every study of `terminal_science`. Copy it before changing it."""
    return make_bundle(tmp_path_factory.mktemp("science") / "terminal_science")


@pytest.fixture(scope="session")
def win_rates(tmp_path_factory):
    """A snapshot and its bundle, with the files and columns that `science` lacks."""
    snapshot = generated(ranking="win_rate", feedback="category", weighting="categories")
    folder = tmp_path_factory.mktemp("win_rates") / "generated"
    return snapshot, make_bundle(folder, snapshot, studies=["main", "richness", "policy"], trials=2)


@pytest.fixture
def verify_command(capsys):
    """Run `verify`, giving its exit code and all that it printed."""

    def run(*arguments):
        capsys.readouterr()
        code = main(["verify", *map(str, arguments)])
        return code, "".join(capsys.readouterr())

    return run
