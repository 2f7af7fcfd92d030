"""Check that every link in a site leads somewhere, and that no page loads from another host."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

from false_progress.errors import CheckError

_WITHOUT_LINKS = re.compile(r"</?(?:path|line|text|g|t[dhr]|span)\b(?![^<>]*\b(?:id|href)=)[^<>]*>")
"""Most of a page's tags, which the parser would be slow over."""


class _Page(HTMLParser):
    def __init__(self, html: bytes) -> None:
        super().__init__()
        self.ids: list[str] = []
        self.links: list[tuple[str, str]] = []
        self.feed(_WITHOUT_LINKS.sub("", html.decode("utf-8")))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if name == "id":
                self.ids.append(value or "")
            elif name in ("href", "src", "data-src"):
                self.links.append((tag, value or ""))


def check_links(files: Mapping[str, bytes]) -> None:
    """Raise `CheckError`, naming each page and link at fault. `files` maps paths to content."""
    pages = {name: _Page(html) for name, html in files.items() if name.endswith(".html")}
    faults = [f"{name}: {fault}" for name in pages for fault in _faults(name, pages, files)]
    if faults:
        raise CheckError("The site has broken links:\n  " + "\n  ".join(dict.fromkeys(faults)))


def _faults(name: str, pages: Mapping[str, _Page], files: Mapping[str, bytes]) -> Iterator[str]:
    ids = pages[name].ids
    yield from (f"the anchor #{id_} is there twice" for id_ in ids if ids.count(id_) > 1)
    for tag, link in pages[name].links:
        url = urlsplit(link)
        if url.scheme or url.netloc:
            if tag != "a" and url.scheme != "data":
                yield f"{link} would be loaded from another host"
            continue
        beside = posixpath.join(posixpath.dirname(name), unquote(url.path))
        target = posixpath.normpath(beside) if url.path else name
        if target not in files or not link:
            yield f"{link!r} leads to no file of the site"
        elif url.fragment and target in pages and unquote(url.fragment) not in pages[target].ids:
            yield f"{link!r} leads to no anchor of {target}"
