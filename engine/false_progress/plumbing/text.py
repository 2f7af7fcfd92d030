"""Small helpers for messages, shared by the readers, the commands and the pages."""

import html
import re

# Control codes, line separators, changes of writing direction, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey or could not encode."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def framed(page: str, title: str) -> str:
    """A whole page for a notebook, in a frame that keeps its style from the notebook's."""
    size = 'width="100%" height="720" style="border: 0"'
    return f'<iframe title="{title}" {size} srcdoc="{html.escape(page)}"></iframe>'


def counted(number: float, noun: str) -> str:
    """`1 item`, `2,048 items`, `2 categories`."""
    plural = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{number:,.0f} {noun if number == 1 else plural}"
