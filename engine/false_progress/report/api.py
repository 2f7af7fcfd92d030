"""`stress_test`, and the report that it returns."""

import html
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from false_progress.documents import PathLike
from false_progress.errors import InputError
from false_progress.files import new_folder
from false_progress.leaderboard.rules import Level
from false_progress.readers import ReadOptions, read_frame
from false_progress.report.analysis import Analysis, analyse
from false_progress.report.request import Request
from false_progress.spreadsheet import csv_text
from false_progress.studies.lifespan import Tolerances

FORMAT_VERSION = 1


class Report:
    """The result of `stress_test`. It displays in a notebook, and holds no item text or scores."""

    def __init__(self, analysis: Analysis, attachments: Mapping[str, str] | None = None) -> None:
        self._findings, self._tables = analysis
        self._attachments = attachments or {}

    @property
    def verdict(self) -> str:
        """One sentence."""
        return str(self._findings["verdict"]["headline"])

    @property
    def held(self) -> bool:
        """Whether the present policy was shown to stay within the tolerances for the budget."""
        return bool(self._findings["verdict"]["status"] == "held")

    @property
    def recommended_policy(self) -> str | None:
        """Its name, as in `lifespan`; `None` in a quick report."""
        recommendation = self._findings.get("recommendation")
        return str(recommendation["policy"]) if recommendation else None

    @property
    def warnings(self) -> tuple[str, ...]:
        """What may have made the leaderboard wrong as it was read."""
        return tuple(self._findings["warnings"])

    @property
    def summary(self) -> pd.DataFrame:
        """The rows of `summary.csv`."""
        return self._tables["summary.csv"].copy()

    @property
    def lifespan(self) -> pd.DataFrame | None:
        """The rows of `lifespan.csv`; `None` in a quick report."""
        return self._tables["lifespan.csv"].copy() if "lifespan.csv" in self._tables else None

    def to_dict(self) -> dict[str, Any]:
        """The content of `report.json`."""
        tables = {Path(name).stem: table.to_dict("records") for name, table in self._tables.items()}
        plain: dict[str, Any] = _plain(
            {"format_version": FORMAT_VERSION, **self._findings, **tables}
        )
        return plain

    def save(self, folder: PathLike) -> Path:
        """Write the report into a new or empty folder, and return the path of `report.html`."""
        with new_folder(Path(folder), last="report.html") as draft:
            for name, content in self._files().items():
                (draft / name).write_bytes(content)
        return Path(folder) / "report.html"

    def _files(self) -> dict[str, bytes]:
        from false_progress.web.report import render  # Slow to import.

        blocks = render.compose(self.to_dict())
        texts = {
            **self._attachments,
            **{name: csv_text(table.round(10)) for name, table in self._tables.items()},
            "report.json": json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n",
            "report.md": render.markdown(blocks),
            "report.html": render.html(blocks),
        }
        return {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}

    def __repr__(self) -> str:
        return f"<Report: {self.verdict}>"

    def _repr_html_(self) -> str:
        """In a frame, so that the report's style does not reach the notebook's."""
        page = html.escape(self._files()["report.html"].decode())
        size = 'width="100%" height="720" style="border: 0"'
        return f'<iframe title="false-progress report" {size} srcdoc="{page}"></iframe>'


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return round(value, 10) + 0.0 if math.isfinite(value) else None
    return value


def stress_test(
    scores: pd.DataFrame,
    *,
    policy: Level = "task",
    budget: int = 128,
    trials: int = 250,
    seed: int = 0,
    jobs: int = 1,
    quick: bool = False,
    max_loss: float = 1.0,
    max_inflation: float = 2.0,
    max_honest_cost: float = 0.5,
    **reading: Any,
) -> Report:
    """Measure how long a leaderboard lasts under attack, and which policy extends that.

    Parameters
    ----------
    scores
        Item scores: long, with `model`, `item`, `task` and `score` columns, or wide, with `item`,
        `task` and a column for each model. `task` and `category` are optional.
    policy
        The feedback that the board gives now: `task`, `category` or `aggregate`.
    budget
        The number of submissions that it must last for.
    trials, seed
        How many random splits to run, and their seed.
    jobs
        Worker processes; results do not depend on it. In a script, more than one needs an
        `if __name__ == "__main__":` guard.
    quick
        Run only the task-linear attack under the present policy, with no recommendation.
    max_loss, max_inflation, max_honest_cost
        Tolerances in percentage points, for the upper ends of 95% intervals.
    **reading
        The reading options of the command line, such as `weighting="tasks"`, `missing="zero"`,
        `score_range=(0, 100)` or `model_column="system"`.

    Raises
    ------
    InputError
        If the scores or an argument are bad or ambiguous.
    """
    if unknown := sorted(set(reading) - set(ReadOptions.__dataclass_fields__)):
        raise InputError(f"stress_test has no option {unknown[0]!r}.")
    settings: dict[str, Any] = {
        "policy": policy,
        "budget": budget,
        "trials": trials,
        "seed": seed,
        "quick": quick,
    }
    limits = {
        "max_loss": max_loss,
        "max_inflation": max_inflation,
        "max_honest_cost": max_honest_cost,
    }
    arguments = ", ".join(
        f"{name}={value!r}" for name, value in (settings | limits | reading).items()
    )
    request = Request(
        **settings,
        jobs=jobs,
        tolerances=Tolerances(max_loss, max_inflation, max_honest_cost),
        command=f"false_progress.stress_test(scores, {arguments})",
    )
    return Report(analyse(read_frame(scores, ReadOptions(**reading)), request))
