"""Where the site and its source are published, if a build is told."""

import json
import re
from dataclasses import dataclass

from false_progress.errors import InputError
from false_progress.plumbing.resources import resource

_ADDRESS = re.compile(r"https?://[\w.-]+(:\d+)?(/[\w.~%/+-]*)?", re.ASCII)


@dataclass(frozen=True)
class Addresses:
    site: str | None = None
    repository: str | None = None

    def __post_init__(self) -> None:
        for name, address in vars(self).items():
            if address is not None and not _ADDRESS.fullmatch(address):
                raise InputError(f"--{name}-url must be a plain web address, not {address!r}.")

    def citation_file(self) -> bytes:
        known = {"url": self.site, "repository-code": self.repository}
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in known.items() if value)
        return resource("CITATION.cff").read_bytes() + lines.encode()
