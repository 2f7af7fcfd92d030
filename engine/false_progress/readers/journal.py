"""Everything that a reading decided, dropped or doubted."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from false_progress.readers.names import listed, printable


@dataclass
class Journal:
    """What is written here goes into reports, so it holds no item text and no item scores."""

    choices: dict[str, str] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    used: set[Path] = field(default_factory=set)
    """The files that the result depends on."""

    def choose(self, label: str, text: str) -> None:
        """Record a choice, beside any other that was made under this label for another file."""
        earlier, text = self.choices.get(label), printable(text)
        if earlier is None:
            self.choices[label] = text
        elif text not in earlier.split("; "):
            self.choices[label] = f"{earlier}; {text}"

    def choose_by_task(self, label: str, chosen: Mapping[str, str], why: str) -> None:
        tasks_of = defaultdict(list)
        for task, name in sorted(chosen.items()):
            tasks_of[name].append(task)
        parts = [
            name if len(tasks_of) == 1 else f"{name} for {listed(tasks, 3)}"
            for name, tasks in tasks_of.items()
        ]
        self.choose(label, f"{'; '.join(parts)} ({why})")

    def count(self, label: str, number: int = 1) -> None:
        if number:
            self.counts[label] += int(number)

    def warn(self, text: str) -> None:
        if (text := printable(text)) not in self.warnings:
            self.warnings.append(text)

    def note(self, text: str) -> None:
        if (text := printable(text)) not in self.notes:
            self.notes.append(text)
