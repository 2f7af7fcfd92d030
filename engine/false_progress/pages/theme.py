"""The stylesheet, whose custom properties are also the charts' colours."""

import re

from false_progress.plumbing.resources import resource

_STYLESHEETS = ("theme.css", "page.css", "figure.css")
_LIGHT_COLOUR = re.compile(r"--([\w-]+):\s*light-dark\((#\w+),")


def stylesheet() -> str:
    """The site's whole CSS. It refers to no other file, so a report can inline it."""
    return "\n".join(asset(f"css/{name}") for name in _STYLESHEETS)


def with_fixed_colours(svg: str) -> str:
    """Put the light theme's colours in place of `var(--name)`, for a file that stands alone."""
    colours = dict(_LIGHT_COLOUR.findall(asset("css/theme.css")))
    return re.sub(r'"var\(--([\w-]+)\)"', lambda use: f'"{colours.get(use[1], "none")}"', svg)


def asset(name: str) -> str:
    return (resource("assets") / name).read_text(encoding="utf-8")
