"""Render a spec to lean SVG whose marks say which series and value they show."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from xml.etree import ElementTree

import vl_convert
from markupsafe import Markup

from false_progress.web.charts.panel import Spec

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_LONG_DECIMAL = re.compile(r"(\.\d\d)\d+(?![\de])")
_UNUSED = ("class", "role", "aria-roledescription", "aria-hidden", "pointer-events", "font-family")


@dataclass(frozen=True)
class Drawing:
    """The inside of an `<svg>` element, and its size."""

    body: Markup
    width: int
    height: int


def render(spec: Spec) -> Drawing:
    """Draw a Vega-Lite spec, offline. The result holds no ids, styles or scripts."""
    return _render(json.dumps(_printable_throughout(spec)))


def printable(text: str) -> str:
    """Replace what XML cannot hold. One control character in a label aborts the renderer."""
    return _NOT_XML.sub("\ufffd", text)


def _printable_throughout(part: object) -> object:
    if isinstance(part, dict):
        return {key: _printable_throughout(value) for key, value in part.items()}
    if isinstance(part, list):
        return [_printable_throughout(value) for value in part]
    return printable(part) if isinstance(part, str) else part


@lru_cache(maxsize=512)  # A preview redraws only the charts that changed.
def _render(spec: str) -> Drawing:
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    root = ElementTree.fromstring(svg)
    body = "".join(ElementTree.tostring(part, encoding="unicode") for part in _lean(root))
    size = (round(float(root.attrib[side])) for side in ("width", "height"))
    return Drawing(Markup(body), *size)


def _lean(parent: ElementTree.Element) -> list[ElementTree.Element]:
    """An element's children, less what draws nothing, with bare groups unwrapped."""
    kept = []
    for element in parent:
        if element.get("class") in ("background", "foreground") or element.get("opacity") == "0":
            continue
        element.tag = element.tag.rpartition("}")[2]
        description = element.attrib.pop("aria-label", "")
        element.attrib = {
            name: _LONG_DECIMAL.sub(r"\1", value)
            for name, value in element.attrib.items()
            if name not in _UNUSED and (name, value) != ("opacity", "1")
        }
        if description.startswith("["):
            element.set("data-mark", description)
        element[:] = _lean(element)
        if element.tag == "g" and not (element.attrib and len(element)):
            kept += list(element)
        else:
            kept.append(element)
    return kept
