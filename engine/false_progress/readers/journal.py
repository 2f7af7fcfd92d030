"""Everything that a reading decided, dropped or doubted."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from false_progress.plumbing.text import printable


class Remarks:
    """Sentences, each said once however many files or tasks it is about."""

    def __init__(self) -> None:
        self._subjects: dict[str, dict[str, None]] = {}

    def __call__(self, text: str, about: object = "") -> None:
        """If `about` is given, it is the subject of the sentence that `text` completes."""
        self._subjects.setdefault(text, {})[str(about)] = None

    def sentences(self) -> tuple[str, ...]:
        said = []
        for text, (first, *rest) in self._subjects.items():
            more = f" and {len(rest) - 2:,} more" if len(rest) > 2 else ""
            others = f" The same goes for {', '.join(rest[:2])}{more}." if rest else ""
            said.append(printable(f"{first} {text}{others}".lstrip()))
        return tuple(said)


@dataclass
class Journal:
    """What is written here goes into reports, so it holds no item text and no item scores."""

    choices: dict[str, str] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    doubt: Remarks = field(default_factory=Remarks)
    """About what counts as a model or a score. Each names the option that settles it."""
    warn: Remarks = field(default_factory=Remarks)
    note: Remarks = field(default_factory=Remarks)
    used: set[Path] = field(default_factory=set)
    """The files that the result depends on."""

    def choose(self, label: str, text: str) -> None:
        """Record a choice, beside any other that was made under this label."""
        earlier, text = self.choices.get(label), printable(text)
        if earlier is None:
            self.choices[label] = text
        elif f"; {text}; " not in f"; {earlier}; ":
            self.choices[label] = f"{earlier}; {text}"

    def count(self, label: str, number: int = 1) -> None:
        if number:
            self.counts[label] += int(number)
