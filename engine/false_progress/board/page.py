"""A season's public page, made from its public JSON and from nothing else."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from false_progress.board.store import is_board_file
from false_progress.errors import InputError
from false_progress.pages.templating import standalone
from false_progress.plumbing.documents import kind_of
from false_progress.plumbing.files import write_text


def html(board: Mapping[str, Any]) -> str:
    """One file, which may load nothing."""
    return standalone("board", board=board, site=None)


def publish(board: Mapping[str, Any], folder: Path, *, with_page: bool = True) -> Path:
    """Write `board.json`, and `index.html`. Other files in the folder are left alone."""
    page, data = folder / "index.html", folder / "board.json"
    for path in folder.rglob("*"):
        kind = kind_of(path) if path.suffix == ".json" else None
        if is_board_file(path) or kind in ("leaderboard", "season export"):
            raise InputError(f"{path} is private, so {folder} cannot be published. Name another.")
    if (data.exists() or (with_page and page.exists())) and kind_of(data) != "board":
        raise InputError(f"{folder} holds another index.html or board.json. Name a new folder.")
    write_text(data, json.dumps(board, indent=1) + "\n")
    if with_page:
        write_text(page, html(board))
    return page


def require_unpublished(path: Path) -> None:
    """Refuse a place for something private."""
    for folder in (path.resolve(), *path.resolve().parents):
        if kind_of(folder / "board.json") == "board" and (folder / "index.html").exists():
            raise InputError(f"{path} would be published with the page in {folder}. Name another.")
