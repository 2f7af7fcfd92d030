"""Templates and assets. The stylesheet's custom properties are also the charts' colours."""

import base64
import hashlib
import re
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from false_progress.pages import wording
from false_progress.plumbing.resources import resource
from false_progress.plumbing.text import counted

_FILTERS = ("number", "pp", "percent", "word", "listing", "span")
_LIGHT_COLOUR = re.compile(r"--([\w-]+):\s*light-dark\((#\w+),")

TEMPLATES = Environment(
    loader=FileSystemLoader(resource("templates"), encoding="utf-8"),
    undefined=StrictUndefined,
    autoescape=True,
    keep_trailing_newline=True,
    lstrip_blocks=True,
    trim_blocks=True,
)
TEMPLATES.filters.update({name: getattr(wording, name) for name in _FILTERS}, counted=counted)


def render(template: str, /, **values: Any) -> Markup:
    return Markup(TEMPLATES.get_template(template).render(values))


def standalone(kind: str, **values: Any) -> str:
    """A `report` or a `board` as one file. Its policy admits its style and script by hash."""
    style = re.sub(r"/\*.*?\*/", "", stylesheet(kind), flags=re.DOTALL)
    inline = {"style": Markup(style), "script": Markup(asset("js/page.js"))}
    hashes = {
        name: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        for name, text in inline.items()
    }
    return str(render(f"{kind}/{kind}.html", sha256=hashes, **inline, **values))


def stylesheet(own: str) -> str:
    """What every page shares, and one more file of `assets/css`."""
    return "\n".join(asset(f"css/{name}.css") for name in ("theme", "page", "figure", own))


def with_fixed_colours(svg: str) -> str:
    """Put the light theme's colours in place of `var(--name)`, for a file that stands alone."""
    colours = dict(_LIGHT_COLOUR.findall(asset("css/theme.css")))
    return re.sub(r'"var\(--([\w-]+)\)"', lambda use: f'"{colours.get(use[1], "none")}"', svg)


def asset(name: str) -> str:
    return (resource("assets") / name).read_text(encoding="utf-8")
