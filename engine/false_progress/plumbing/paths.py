"""Reports and audits are handed to other people, so they name no folder of this machine."""

import os
from collections.abc import Iterable
from pathlib import Path


class ShortPaths:
    """Absolute paths become relative: to the working folder, or else to the one that holds them."""

    def __init__(self, words: Iterable[str]) -> None:
        """`words` are all that the user gave, among which are the paths."""
        here = Path.cwd()
        absolute = {word for word in words if Path(word).is_absolute() and Path(word).name}
        outside = {word for word in absolute if not Path(word).is_relative_to(here)}
        self._short = {word: os.path.relpath(word) for word in absolute - outside}
        for word in outside:
            same_drive = [
                Path(each).parent for each in outside if Path(each).drive == Path(word).drive
            ]
            self._short[word] = os.path.relpath(word, os.path.commonpath(same_drive))
        self._short |= {str(Path(word)): short for word, short in self._short.items()}
        if here.name:
            self._short[f"{here}{os.sep}"] = ""
        self.elsewhere = bool(outside)
        """Whether a command with these paths must be run in another folder than this one."""

    def __call__(self, text: str) -> str:
        for word in sorted(self._short, key=len, reverse=True):
            text = text.replace(word, self._short[word])
        return text
