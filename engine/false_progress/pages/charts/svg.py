"""Render a spec to lean SVG whose marks say which series and value they show."""

import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from xml.etree import ElementTree

import vl_convert
from markupsafe import Markup

from false_progress.pages.background import CrashError, in_background

Spec = dict[str, Any]

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_LONG_DECIMAL = re.compile(r"(\.\d\d)\d+(?![\de])")
_UNUSED = ("class", "role", "aria-roledescription", "aria-hidden", "pointer-events", "font-family")
_MAX_WORKERS, _WORTH_A_WORKER = 4, 12
_drawn: dict[str, tuple[str, int, int]] = {}


@dataclass(frozen=True)
class Drawing:
    """The inside of an `<svg>` element, and its size."""

    body: Markup
    width: int
    height: int


def render(spec: Spec) -> Drawing:
    """Draw a Vega-Lite spec, offline. The result holds no ids, styles or scripts."""
    key = spec_text(spec)
    body, width, height = _drawn.get(key) or _draw(key)
    return Drawing(Markup(body), width, height)


@contextmanager
def drawing_ahead(specs: Iterable[Spec]) -> Iterator[None]:
    """Draw specs in other processes while the block runs, so that `render` then has them.

    The renderer holds the interpreter's lock, so threads would not do. Drawings are kept until
    the next call, and a preview redraws only the charts that changed.
    """
    wanted = dict.fromkeys(map(spec_text, specs))
    for key in _drawn.keys() - wanted.keys():
        del _drawn[key]
    missing = [key for key in wanted if key not in _drawn]
    workers = min(os.cpu_count() or 1, _MAX_WORKERS, math.ceil(len(missing) / _WORTH_A_WORKER))
    with ExitStack() as stack:
        jobs = (partial(_draw_all, missing[worker::workers]) for worker in range(workers))
        results = [stack.enter_context(in_background(job)) for job in jobs]
        yield
        try:
            for result in results:
                _drawn.update(result())
        except CrashError as error:
            raise CrashError(
                "The chart renderer crashed. It reserves tens of gigabytes of address space, so "
                "the usual cause is a limit such as `ulimit -v`."
            ) from error


def xml_safe(text: str) -> str:
    """Replace what XML cannot hold. One control character in a label aborts the renderer."""
    return _NOT_XML.sub("\ufffd", text)


def spec_text(spec: Spec) -> str:
    return json.dumps(_safe_throughout(spec), default=lambda scalar: scalar.item())


def _safe_throughout(part: object) -> object:
    if isinstance(part, dict):
        return {key: _safe_throughout(value) for key, value in part.items()}
    if isinstance(part, list):
        return [_safe_throughout(value) for value in part]
    return xml_safe(part) if isinstance(part, str) else part


def _draw(spec: str) -> tuple[str, int, int]:
    root = ElementTree.fromstring(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
    body = "".join(ElementTree.tostring(part, encoding="unicode") for part in _lean(root))
    return body, round(float(root.attrib["width"])), round(float(root.attrib["height"]))


def _draw_all(specs: list[str]) -> dict[str, tuple[str, int, int]]:
    return {spec: _draw(spec) for spec in specs}


def _lean(parent: ElementTree.Element) -> list[ElementTree.Element]:
    """An element's children, less what draws nothing, with bare groups unwrapped."""
    kept = []
    for element in parent:
        unseen = element.get("opacity") == "0" or element.get("fill") == "transparent"
        if unseen or element.get("class") in ("background", "foreground"):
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
