"""Markdown to HTML, with MathML for formulas and no inline styles for a strict policy to block."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import unescape
from itertools import cycle, pairwise
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from false_progress.errors import CheckError

_CONTAINERS = ("lede", "byline", "note", "callout", "cards", "step")
_SPECIAL = re.compile(r"""[\\`*_\[\]<>&|$#!"~\n]""")
_SHORT_FLAG = re.compile("--.{1,26}")
_PROSE_CELL = 40  # Characters
_MATHS = LatexToMathML()


@dataclass(frozen=True)
class Document:
    title: str
    html: str
    sections: list[tuple[str, str]]  # The anchor and text of each second-level heading
    summary: str  # The first paragraph, as plain text


def convert(text: str, *, allow_html: bool = False, anchor_terms: bool = False) -> Document:
    """Render a page that starts with `# Title`. Links to `NAME.md` lead to `NAME.html`."""
    parser = _parser(allow_html)
    tokens = parser.parse(text)
    if not tokens or tokens[0].tag != "h1":
        raise CheckError("The page must start with `# Title`.")
    sections, paragraphs, heading = [], [], ""
    for token, inside in zip(tokens, [*tokens[1:], tokens[0]], strict=True):
        if token.type == "heading_open":
            heading = _plain(inside)
            if token.tag == "h2":
                sections.append((str(token.attrs["id"]), heading))
        elif token.type == "paragraph_open":
            paragraphs.append(_plain(inside))
        elif token.type == "dt_open" and anchor_terms:
            name = re.split(r"[,(:]", _plain(inside))[0]
            token.attrs["id"] = "term-" + "-".join(re.findall(r"[a-z0-9]+", name.lower()))
        elif token.type == "table_open":
            token.meta["label"] = heading
        elif "style" in token.attrs:  # A table column's alignment
            token.attrs["class"] = str(token.attrs.pop("style")).removeprefix("text-align:")
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs["href"] = _page_address(str(child.attrs["href"]))
            elif child.type == "code_inline" and _SHORT_FLAG.fullmatch(child.content):
                child.attrs["class"] = "flag"  # Or a line could break after its dashes
    _label_prose_cells(tokens)
    html = parser.renderer.render(tokens, parser.options, {})
    html = html.replace("<th></th>", "<td></td>")
    return Document(_plain(tokens[1]), html, sections, next(iter(paragraphs), ""))


def literally(value: object) -> Markup:
    """Write a value into Markdown so that it is read as text, whatever it holds."""
    if isinstance(value, Markup):
        return value
    return Markup(_SPECIAL.sub(lambda char: f"&#{ord(char[0])};", str(value)))


def maths_rules(html: str) -> set[str]:
    """The CSS that stands in for the styles that `convert` took out of formulas."""
    styles = re.findall(r'<m\w+ [^<>]*?data-style="([^"]*)"', html)
    return {f'[data-style="{style}"] {{ {style} }}\n' for style in map(unescape, styles)}


def _parser(allow_html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": allow_html, "typographer": True})
    parser.enable(["table", "strikethrough", "smartquotes"])
    parser.use(anchors_plugin, min_level=1, max_level=4).use(deflist_plugin)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_labels=False)
    for name in _CONTAINERS:
        parser.use(container_plugin, name)
    for kind in ("math_inline", "math_block"):
        parser.add_render_rule(kind, _formula)
    parser.add_render_rule("table_open", _scrolling_table)
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser


def _formula(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    latex, block = tokens[index].content, tokens[index].type == "math_block"
    try:
        mathml = _MATHS.convert_with_local_state(latex, displaystyle=block)
    except LatexError as error:
        raise CheckError(f"Cannot render the formula {latex.strip()!r}: {error}") from error
    mathml = mathml.replace(' style="', ' data-style="')
    return f'<div class="formula" tabindex="0">{mathml}</div>\n' if block else mathml


def _label_prose_cells(tokens: Sequence[Token]) -> None:
    """Give each cell in a table of prose its column's name, so that a phone can stack the rows."""
    names: list[str] = []
    cells: list[tuple[Token, str]] = []
    for token, inside in pairwise([*tokens, tokens[0]]):
        if token.type == "th_open":
            names.append(_plain(inside))
        elif token.type == "td_open":
            cells.append((token, _plain(inside)))
        elif token.type == "table_close":
            wordy = any(len(text) > _PROSE_CELL for _, text in cells)
            if wordy and not any(cell.attrs.get("class") == "right" for cell, _ in cells):
                for (cell, _), name in zip(cells, cycle(names)):
                    cell.attrs["data-column"] = name
            names, cells = [], []


def _scrolling_table(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    label = escape(tokens[index].meta["label"])
    return f'<div class="scroll" tabindex="0" role="group" aria-label="Table: {label}"><table>\n'


def _page_address(link: str) -> str:
    url = urlsplit(link)
    if url.scheme or url.netloc or "/" in url.path.removeprefix("./"):
        return link
    return url._replace(path=re.sub(r"\.md$", ".html", url.path)).geturl()


def _plain(inline: Token) -> str:
    kept = ("text", "code_inline", "math_inline", "softbreak")
    parts = (child for child in inline.children or () if child.type in kept)
    return "".join(" " if part.type == "softbreak" else part.content for part in parts)
