"""Render a spec to lean SVG whose marks say which series and value they show."""

import json
import math
import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor
from typing import NamedTuple
from xml.etree import ElementTree

import vl_convert
from markupsafe import Markup

from false_progress.errors import FalseProgressError
from false_progress.plumbing.workers import worker_pool

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_LONG_DECIMAL = re.compile(r"(\.\d\d)\d+(?![\de])")
_UNUSED = ("class", "role", "aria-roledescription", "aria-hidden", "pointer-events", "font-family")
_MAX_WORKERS, _WORTH_A_WORKER = 4, 12


class CrashError(FalseProgressError):
    """The renderer's process died."""


class Drawing(NamedTuple):
    """The inside of an `<svg>` element, and its size."""

    body: Markup
    width: int
    height: int


def draw(spec: str) -> Drawing:
    """Draw the text of a Vega-Lite spec, offline. The result holds no ids, styles or scripts."""
    root = ElementTree.fromstring(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
    body = "".join(ElementTree.tostring(part, encoding="unicode") for part in _lean(root))
    width, height = (round(float(root.attrib[side])) for side in ("width", "height"))
    return Drawing(Markup(body), width, height)


def draw_apart(specs: Iterable[object], drawer: Callable[[str], Drawing] = draw) -> list[Drawing]:
    """Draw in other processes, which share the work and take any crash of the renderer."""
    texts = [spec_text(spec) for spec in specs]
    if not texts:
        return []
    workers = min(os.cpu_count() or 1, _MAX_WORKERS, math.ceil(len(texts) / _WORTH_A_WORKER))
    try:
        with worker_pool(workers) as pool:
            jobs = [pool.submit(drawer, text) for text in texts]
            return [job.result() for job in jobs]
    except BrokenExecutor as error:
        raise CrashError(
            "The chart renderer crashed. It reserves tens of gigabytes of address space, so "
            "the usual cause is a limit such as `ulimit -v`."
        ) from error


def xml_safe(text: str) -> str:
    """Replace what XML cannot hold. One control character in a label aborts the renderer."""
    return _NOT_XML.sub("\ufffd", text)


def spec_text(spec: object) -> str:
    return json.dumps(_safe_throughout(spec), default=lambda scalar: scalar.item())


def _safe_throughout(part: object) -> object:
    if isinstance(part, dict):
        return {key: _safe_throughout(value) for key, value in part.items()}
    if isinstance(part, list):
        return [_safe_throughout(value) for value in part]
    return xml_safe(part) if isinstance(part, str) else part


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
