"""What a reading was asked, and everything that it decided, dropped or doubted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from false_progress.errors import ChoiceError, Message, Phrase, Private, Try
from false_progress.plumbing.text import printable
from false_progress.readers.names import listed
from false_progress.readers.options import ReadOptions, each, first_offered


class Remarks:
    """Sentences, each said once however many files or tasks it is about."""

    def __init__(self) -> None:
        self._subjects: dict[Message, dict[str, None]] = {}
        self.tries: list[Try] = []
        """Options that may settle them."""

    def __call__(self, *parts: Phrase, about: object = "", tries: Iterable[Try] = ()) -> None:
        """If `about` is given, it is the subject of the sentence that the parts complete."""
        self._subjects.setdefault(Message(*parts), {})[str(about)] = None
        self.tries += tries

    def sentences(self) -> tuple[Message, ...]:
        said = []
        for text, (first, *rest) in self._subjects.items():
            more = f" and {len(rest) - 2:,} more" if len(rest) > 2 else ""
            others = f" The same goes for {', '.join(rest[:2])}{more}." if rest else ""
            said.append(Message(f"{first} " if first else "", text, others).printable())
        return tuple(said)


@dataclass
class Journal:
    """All but `fields` goes into reports, so it holds no item text and no item scores."""

    options: ReadOptions = field(default_factory=ReadOptions)
    format: str = "table"
    sample: int | None = None
    """If set, about so many items of each file are enough, as advice is only being tried."""
    choices: dict[str, str] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    doubt: Remarks = field(default_factory=Remarks)
    """About what counts as a model or a score."""
    warn: Remarks = field(default_factory=Remarks)
    note: Remarks = field(default_factory=Remarks)
    used: set[Path] = field(default_factory=set)
    """The files that the result depends on."""
    files: dict[Path, str] = field(default_factory=dict)
    """Every file that was found, and what it was taken for."""
    fields: dict[str, str] = field(default_factory=dict)
    """A sample of each column or metric, to show if they cannot be read."""

    def choose(self, label: str, text: str) -> None:
        """Record a choice, beside any other that was made under this label."""
        earlier, text = self.choices.get(label), printable(text)
        if earlier is None:
            self.choices[label] = text
        elif f"; {text}; " not in f"; {earlier}; ":
            self.choices[label] = f"{earlier}; {text}"

    def pick(self, option: str, offered: Sequence[str], what: str, more: Iterable[Try] = ()) -> str:
        """The name that an option asks for, or the only one. `what` says whose names they are."""
        wanted, only = getattr(self.options, option), offered[0] if len(offered) == 1 else None
        if (chosen := first_offered(wanted, offered) if wanted else only) is None:
            tries = [*each(option, offered), *more]
            raise ChoiceError(f"{what} ", Private(listed(offered)), ". Choose one.", tries=tries)
        self.choose(option, f"{chosen} (of {listed(offered)})")
        return chosen

    def count(self, label: str, number: int = 1) -> None:
        if number:
            self.counts[label] += int(number)

    def leave_out(self, what: str, about: object, why: str) -> None:
        """Count a file, a run or a task that is not read, and name it."""
        self.count(f"{what}, left out")
        self.warn(f"{why}, so it is left out.", about=about)
