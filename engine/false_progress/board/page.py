"""A season's public page, made from its public JSON and from nothing else."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.pages import render
from false_progress.pages.blocks import Block, Callout, Table, Text
from false_progress.pages.wording import number
from false_progress.plumbing.files import write_text
from false_progress.plumbing.text import counted, printable

Record = Mapping[str, Any]


def write_page(board: Record, folder: Path) -> Path:
    """Other files in the folder are left alone."""
    page, data = folder / "index.html", folder / "board.json"
    ours = f'"format": "{board["format"]}"'.encode()
    if (page.exists() or data.exists()) and not (data.is_file() and ours in data.read_bytes()):
        raise InputError(f"{folder} holds another index.html or board.json. Name a new folder.")
    html = render.html(list(_blocks(board)))
    write_text(data, json.dumps(board, indent=1) + "\n")
    write_text(page, html)
    return page


def _score(fraction: float | None) -> str:
    return "not shown" if fraction is None else number(100 * fraction, 2)


def _who(entry: Record) -> list[str]:
    return [printable(entry["name"]), printable(entry["team"] or "(existing model)")]


def _left(board: Record) -> str:
    used, most, each = board["submissions"], board["max_submissions"], board["max_per_team"]
    if board["closed"]:
        return f"The season closed after {counted(used, 'submission')}."
    left = f"{most - used:,} of {most:,} left." if most else f"{used:,} so far, with no cap."
    return f"{left} Each team may make {each:,}." if each else left


def _blocks(board: Record) -> Iterator[Block]:
    champion, entries, guarded = board["champion"], board["entries"], board["guarded_items"]
    yield Text(printable(board["title"]), "title")
    by = f" ({printable(champion['team'])})" if champion["team"] else ""
    yield Callout(
        f"Champion: {printable(champion['name'])}{by}, with {_score(champion['score'])}%"
        + " on the guarded items" * bool(guarded),
        [],
        {"The rules": board["description"], "Submissions": _left(board)},
    )
    if board["closed"]:
        items = f"{guarded:,} guarded" if guarded else f"{board['items']:,}"
        yield Text("Final ranking", "heading")
        yield Text(
            f"Every entry’s exact score on the {items} items. There is no step to clear here, so "
            "first place may go to an entry that never led, by a margin that is only luck."
        )
        rows = [[*_who(e), str(e["final_place"]), _score(e["final_overall"])] for e in entries]
        header = ["Entry", "Team", "Place", "Score (%)"]
        yield Table("At the season’s end", header, rows, numeric=True)
        entries = sorted(entries, key=lambda entry: (entry["place"] is None, entry["place"]))
    yield Text("Scores on the open items" if guarded else "Released scores", "heading")
    if guarded:
        yield Text(
            "Entrants can raise these scores by fitting to the feedback, without a better model. "
            "Quote the champion’s score."
        )
    rows = [[*_who(e), str(e["place"] or "none"), _score(e["overall"])] for e in entries]
    yield Table("Overall", ["Entry", "Team", "Place", "Score (%)"], rows, numeric=True)
    if names := list(entries[0]["scores"] or ()):
        rows = [[_who(e)[0], *map(_score, e["scores"].values())] for e in entries]
        yield Table("Each released score (%)", ["Entry", *names], rows, numeric=True, folded=True)
    yield Text(
        f"Run with false-progress, under the policy {board['policy']}. Equal scores share a place. "
        "board.json, beside this page, has the same figures in full.",
        "byline",
    )
