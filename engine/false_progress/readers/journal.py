"""What a reading was asked, and everything that it decided, dropped or doubted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from false_progress.errors import ChoiceError, Message, Phrase, Private, Try
from false_progress.plumbing.text import printable
from false_progress.readers.names import listed, quoted
from false_progress.readers.options import ReadOptions, each, first_offered
from false_progress.readers.tables.headings import MEASURE, words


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
    usual: set[str] = field(default_factory=set)
    """What other files were scored by. Then the values in these files need not decide it."""
    scored_by: set[str] = field(default_factory=set)
    """The columns and metrics that these files were scored by."""
    chosen: dict[str, dict[tuple[str, str], list[str]]] = field(default_factory=dict)
    """By label, each choice with its reason, and the tasks that it is for."""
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

    def choose(self, label: str, text: str, why: str = "", task: str = "") -> None:
        """Record a choice, beside any other that was made under this label."""
        self.chosen.setdefault(label, {}).setdefault((text, why), []).append(task)

    def said(self, label: str) -> str:
        texts = []
        for (text, why), tasks in self.chosen[label].items():
            which = f" for {listed(tasks, 3)}" if len(self.chosen[label]) > 1 and any(tasks) else ""
            texts.append(f"{text}{which} ({why})" if why else text)
        return printable("; ".join(texts))

    def pick(
        self,
        label: str,
        offered: Sequence[str],
        where: str,
        default: tuple[str | None, str] = (None, ""),
        task: str = "",
    ) -> str:
        """The metric, filter or split that is asked for, else the only one, else the default."""
        wanted = self.options.metric if label == "metric" else self.options.filter
        chosen, why = (offered[0], "the only one") if len(offered) == 1 else default
        if wanted:
            chosen, why = first_offered(wanted, offered), "as asked"
        elif chosen is None:
            chosen = next((name for name in offered if name in self.usual), None)
        if chosen is None:
            fault = f"no {label} {quoted(wanted)}" if wanted else f"no main {label}"
            has, tries = Private(listed(offered, 40)), self.tries(label, offered)
            raise ChoiceError(f"{where} has {fault}. It has ", has, ".", tries=tries)
        if others := [name for name in offered if name != chosen]:
            why += f"; the others: {listed(others, 12)}"
        self.choose(label, chosen, why, task)
        self.scored_by.add(chosen)
        return chosen

    def tries(self, label: str, names: Iterable[str]) -> list[Try]:
        """Each name as an option, after those that were asked for if other tasks have used them."""
        option = "metric" if label == "metric" else "filter"
        wanted = getattr(self.options, option) or ""
        is_used = first_offered(wanted, [name for name, _ in self.chosen.get(label, ())])
        scores = [name for name in names if option == "filter" or not MEASURE.search(words(name))]
        return each(option, (f"{wanted},{name}" if is_used else name for name in scores))

    def count(self, label: str, number: int = 1) -> None:
        if number:
            self.counts[label] += int(number)

    def leave_out(self, what: str, about: object, why: str) -> None:
        """Count a file, a run or a task that is not read, and name it."""
        self.count(f"{what}, left out")
        self.warn(f"{why}, so it is left out.", about=about)
