"""`stress_test`, and the report that it returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from false_progress.core.step import Policy
from false_progress.extend.attack import CustomAttack
from false_progress.extend.policy import CustomPolicy
from false_progress.plumbing.documents import PathLike, plain_json
from false_progress.plumbing.files import write_folder
from false_progress.plumbing.limits import check_choice
from false_progress.plumbing.spreadsheet import csv_text
from false_progress.plumbing.text import framed
from false_progress.plumbing.user_code import name_of
from false_progress.readers.formats import paths_in, read_scores
from false_progress.readers.options import ReadOptions, as_flags
from false_progress.report.analysis import Analysis, analyse
from false_progress.report.findings import Request, choices
from false_progress.report.page import advice, settings, verdict
from false_progress.studies.lifespan import Tolerances
from false_progress.studies.matchups import Published

if TYPE_CHECKING:
    import altair as alt

FORMAT_VERSION = 3


class Report:
    """The result of `stress_test`. It displays in a notebook, and holds no item text or scores."""

    def __init__(self, analysis: Analysis, attachments: Mapping[str, str] | None = None) -> None:
        self._findings, self._tables = analysis
        self._attachments = attachments or {}

    @property
    def verdict(self) -> str:
        """One sentence."""
        return verdict.headline(self._findings)

    @property
    def held(self) -> bool:
        """Whether the present policy was shown to stay within the tolerances for the budget."""
        return self._findings.verdict.status == "held"

    @property
    def recommended_policy(self) -> str | None:
        """Its name, as in `lifespan`; the present one if none lasted; `None` if quick."""
        advised = self._findings.recommendation
        return advised.choice.policy if advised else None

    @property
    def warnings(self) -> tuple[str, ...]:
        """What may have been misread, and whether a leader resembles other entries."""
        return (
            *self._findings.doubts,
            *verdict.warnings(self._findings),
            *verdict.resemblances(self._findings),
        )

    @property
    def summary(self) -> pd.DataFrame:
        """The rows of `summary.csv`."""
        return self._tables["summary.csv"].copy()

    @property
    def lifespan(self) -> pd.DataFrame | None:
        """The rows of `lifespan.csv`; `None` in a quick report."""
        return self._tables["lifespan.csv"].copy() if "lifespan.csv" in self._tables else None

    @property
    def designs(self) -> pd.DataFrame | None:
        """The rows of `designs.csv`; `None` if no design with fresh items was checked."""
        return self._tables["designs.csv"].copy() if "designs.csv" in self._tables else None

    def to_dict(self) -> dict[str, Any]:
        """The content of `report.json`.

        Returns
        -------
        dict
            The findings, their wording and the tables.
        """
        findings = self._findings
        content = {"format_version": FORMAT_VERSION, **asdict(findings)}
        content["verdict"] |= {"headline": self.verdict, "details": verdict.details(findings)}
        if findings.kind == "single_run":
            content |= {"warnings": verdict.warnings(findings), "attack": findings.attacks[0]}
        advised = findings.recommendation
        if advised:
            content["recommendation"] |= content["recommendation"].pop("choice") | {
                "headline": advice.headline(findings, advised),
                "details": advice.details(findings, advised, self._tables),
                "terms": advice.terms(findings, advised, self._tables),
                "init_command": next(iter(settings.commands(findings, advised.choice)), None),
                "settings": settings.what_to_set(findings, advised.choice),
                "leaks": settings.LEAKS,
            }
        tables = {Path(name).stem: table.to_dict("records") for name, table in self._tables.items()}
        plain: dict[str, Any] = plain_json(content | tables)
        return plain

    @property
    def charts(self) -> "dict[str, alt.LayerChart]":
        """The report's figures as Altair charts, by the names of their files."""
        from false_progress.pages.figure import Figure  # Slow to import.
        from false_progress.report.page.sections import compose

        blocks = compose(self._findings, self._tables)
        return {block.name: block.chart() for block in blocks if isinstance(block, Figure)}

    def save(self, folder: PathLike, *, figures: Sequence[str] = ()) -> Path:
        """Write the report's files.

        Parameters
        ----------
        folder
            A new or empty folder.
        figures
            Formats to write the figures in besides SVG: `"pdf"` and `"png"`.

        Returns
        -------
        Path
            Of `report.html`.
        """
        formats = [figures] if isinstance(figures, str) else figures
        for kind in formats:
            check_choice("Each of figures", kind, ("pdf", "png"))
        return write_folder(Path(folder), self._files(formats), last="report.html")

    def _files(self, formats: Sequence[str] = (), site: str | None = None) -> dict[str, bytes]:
        from false_progress.pages import render
        from false_progress.report.page.sections import compose

        blocks = compose(self._findings, self._tables)
        drawn = render.drawn(blocks)
        texts = {
            **self._attachments,
            **{name: csv_text(table.round(10)) for name, table in self._tables.items()},
            "report.json": json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n",
            "report.md": render.markdown(blocks),
            "report.html": render.html(drawn, site),
        }
        files = {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}
        return files | render.figure_files(drawn, formats)

    def __repr__(self) -> str:
        return f"<Report: {self.verdict}>"

    def _repr_html_(self) -> str:
        return framed(self._files()["report.html"].decode(), "false-progress report")


def stress_test(
    scores: pd.DataFrame | PathLike | Sequence[PathLike],
    *,
    policy: str | Policy | CustomPolicy = "task",
    published: Published | None = None,
    policies: Sequence[str | Policy | CustomPolicy] | None = None,
    attacks: Sequence[str | CustomAttack] | None = None,
    budget: int = 128,
    size: int | None = None,
    teams: int | None = None,
    submissions_per_month: float | None = None,
    trials: int = 250,
    seed: int = 0,
    jobs: int = 1,
    quick: bool = False,
    max_loss: float = 1.0,
    max_inflation: float = 2.0,
    max_honest_cost: float = 0.5,
    **reading: Any,
) -> Report:
    """Measure how long a leaderboard lasts under attack, and what would extend that.

    Parameters
    ----------
    scores
        Item scores: long, with `model`, `item`, `task` and `score` columns, or wide, with `item`,
        `task` and a column for each model. `task` and `category` are optional. Or the path, or
        paths, of anything that the `read` command takes.
    policy
        What the board releases now: a name such as `task` or `stair:1`, or a policy itself.
    published
        What it has already shown of its models: `none`, `aggregate`, `category`, `task` or
        `items`. By default, as much as `policy` releases, and the advice allows for `items`.
    policies, attacks
        The policies to consider and the attacks to run, in place of the built-in ones. `"all"`
        stands for those, and among policies `"guarded"` for the designs with fresh items.
    budget
        The number of submissions that it must last for.
    size
        The number of items on the board, if not as many as in `scores`.
    teams, submissions_per_month
        They turn a lifespan into a quota and a season's length. A season's close is tested with
        a finalist from each team, by default 16.
    trials, seed
        How many random samples of the items to run, and their seed.
    jobs
        Worker processes; results do not depend on it.
    quick
        Run only the task-linear attack under the present policy, with no recommendation.
    max_loss, max_inflation, max_honest_cost
        Tolerances in percentage points, for the upper ends of 95% intervals.
    **reading
        The reading options of the command line, such as `weighting="tasks"`, `missing="zero"`,
        `score_range=(0, 100)` or `model_column="system"`. With `heldout_share`, trials split the
        items instead of resampling them.

    Returns
    -------
    Report
        The verdict, the advice and their tables.

    Raises
    ------
    InputError
        If the scores or an argument are bad or ambiguous, or your own attack or policy fails.
    """
    chosen = {"policy": policy, "policies": policies, "attacks": attacks}
    limits = {
        "max_loss": max_loss,
        "max_inflation": max_inflation,
        "max_honest_cost": max_honest_cost,
    }
    run: dict[str, Any] = {"published": published, "budget": budget, "size": size, "trials": trials}
    run |= {
        "seed": seed,
        "quick": quick,
        "teams": teams,
        "submissions_per_month": submissions_per_month,
    }
    given = (chosen | run | limits | reading).items()
    arguments = ", ".join(f"{name}={_as_code(value)}" for name, value in given if value is not None)
    options = ReadOptions.of("stress_test", reading)
    request = Request(
        **run,
        **choices(policy, policies, attacks),
        split=options.heldout_share is not None,
        jobs=jobs,
        tolerances=Tolerances(*limits.values()),
        command=[f"false_progress.stress_test(scores, {arguments})"],
        sources=paths_in(scores),
        reading=as_flags(reading),
    )
    return Report(analyse(read_scores(scores, options).warn(), request))


def _as_code(value: object) -> str:
    """A user's attack or policy goes by its name, since its address would differ on every run."""
    if isinstance(value, list):
        return f"[{', '.join(map(_as_code, value))}]"
    theirs = not isinstance(value, Policy) and (callable(value) or hasattr(value, "release"))
    return name_of(value) if theirs else repr(value)
