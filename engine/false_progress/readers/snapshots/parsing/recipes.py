"""Each snapshot's parser, the facts that the parser needs, and its scoring rules."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Recipe:
    parser: str
    """A name in `parsers.PARSERS`."""
    facts: Mapping[str, Any]
    """The parser's keyword arguments."""
    rules: Mapping[str, Any]
    """The keyword arguments of `Rules`."""
    split_by_category: bool = False


def _recipe(entry: dict[str, Any]) -> Recipe:
    chance = {task: 1 / options for task, options in entry.get("answer_options", {}).items()}
    rules = entry["rules"] | {"chance": chance}
    return Recipe(
        entry["parser"], entry.get("facts", {}), rules, entry.get("split_by_category", False)
    )


_ENTRIES = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
RECIPES = {name: _recipe(entry) for name, entry in _ENTRIES.items()}
