"""The search index: the words of every section, as a script, which `file://` can load."""

import json
import re
from collections.abc import Iterable, Iterator
from html import unescape

_HEADING = re.compile(r'<(h[1-4]|dt) id="([^"]*)">(.*?)</\1>', re.DOTALL)
_NOT_PROSE = re.compile(
    r'<(svg|math|form|noscript)\b.*?</\1>|<div class="chart-tools">.*?</figcaption>', re.DOTALL
)
_BREAK = re.compile(r"</(?:p|li|td|th|dd|dt|div|summary|caption)>|<small>|<br>")


def _words(html: str) -> str:
    return " ".join(unescape(re.sub("<[^>]*>", "", _BREAK.sub(" ", html))).split())


def _sections(name: str, label: str, body: str) -> Iterator[list[str]]:
    _, *parts = _HEADING.split(_NOT_PROSE.sub(" ", body))
    for tag, anchor, heading, text in zip(*[iter(parts)] * 4, strict=True):
        address = f"{name}.html" if tag == "h1" else f"{name}.html#{anchor}"
        yield [address, label, _words(heading), _words(text)]


def index_script(pages: Iterable[tuple[str, str, str]]) -> str:
    """From each page's name, label and body."""
    sections = [section for page in pages for section in _sections(*page)]
    return f"window.searchIndex = {json.dumps(sections, separators=(',', ':'))};\n"
