"""The Jinja environment of the site and the report: escaped, and strict about unknown names."""

from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from false_progress.pages import wording
from false_progress.plumbing.resources import resource
from false_progress.plumbing.text import counted

_FILTERS = ("number", "pp", "percent", "word", "listing", "span")


def environment(**options: Any) -> Environment:
    """Templates from `templates/`, with the functions of `wording` as filters."""
    jinja = Environment(
        loader=FileSystemLoader(resource("templates"), encoding="utf-8"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        lstrip_blocks=True,
        **{"autoescape": True, "trim_blocks": True, **options},
    )
    jinja.filters.update({name: getattr(wording, name) for name in _FILTERS}, counted=counted)
    return jinja
