"""Link each term of the glossary to its definition, where a page first uses it."""

import re
from html import unescape

_ENTRY = re.compile(r'<dt id="([^"]+)">(.*?)</dt>')
_LEFT_ALONE = "a|h[1-4]|dt|pre|svg|math|form|details|button|caption|thead|noscript"
_PIECES = re.compile(
    rf"<({_LEFT_ALONE})\b.*?</\1>"
    r'|<(?:p|ul) class="(?:chart-title|panel-title|legend)".*?</(?:p|ul)>'
    r"|<code>(?P<code>[^<]*)</code>|<code .*?</code>|<[^>]*>|(?P<text>[^<]+)",
    re.DOTALL,
)


class Glossary:
    """Made from its page, in which a term lists its spellings: words, `(an alias)` or `code`."""

    def __init__(self, html: str) -> None:
        self._names: dict[str, str] = {}
        words: dict[str, str] = {}
        for anchor, term in _ENTRY.findall(html):
            self._names |= dict.fromkeys(re.findall("<code>([^<:]*)", term), anchor)
            for spelling in re.split(r"[,()]", re.sub("<code>.*?</code>", "", term)):
                if spelling.strip():
                    words[unescape(spelling).strip().lower()] = anchor
        spellings = sorted(words, key=len, reverse=True)
        self._anchors = [words[spelling] for spelling in spellings]
        any_of = "|".join(f"({_pattern(spelling)})" for spelling in spellings) or "(?!)"
        self._words = re.compile(rf"(?<![\w/-])(?:{any_of})(?![\w/-])", re.IGNORECASE)

    def link(self, html: str) -> str:
        linked: set[str] = set()

        def once(anchor: str | None, markup: str) -> str:
            if anchor is None or anchor in linked:
                return markup
            linked.add(anchor)
            return f'<a class="term" href="glossary.html#{anchor}">{markup}</a>'

        def piece(match: re.Match[str]) -> str:
            if match["code"]:
                return once(self._names.get(match["code"].partition(":")[0]), match[0])
            if match["text"]:
                return self._words.sub(
                    lambda m: once(self._anchors[(m.lastindex or 1) - 1], m[0]), match[0]
                )
            return match[0]

        return _PIECES.sub(piece, html)


def _pattern(spelling: str) -> str:
    """With its plural. A set may also be called its items."""
    stem = r"\s+".join(map(re.escape, spelling.split()))
    if spelling.endswith(" set"):
        return f"{stem[:-3]}(?:set|item)s?"
    return f"{stem[:-1]}(?:y|ies)" if spelling.endswith("y") else f"{stem}s?"
