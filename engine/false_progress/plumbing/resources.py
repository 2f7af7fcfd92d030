"""Find the project's data folders, in a checkout or in an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def resource(name: str) -> Path:
    """The path of `assets`, `content`, `results`, `templates` or `CITATION.cff`."""
    installed = PACKAGE / "_resources"
    return (installed if installed.is_dir() else PACKAGE.parents[1]) / name
