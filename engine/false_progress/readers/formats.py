"""The table of formats, and the way from paths or a frame to a `Reading`."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import pandas as pd

from false_progress.errors import InputError, Option
from false_progress.plumbing.limits import check_choice
from false_progress.plumbing.text import printable
from false_progress.readers import sources
from false_progress.readers.assemble import Purpose, assemble
from false_progress.readers.harnesses import (
    bfcl,
    evalplus,
    evalscope,
    gepa,
    harbor,
    helm,
    inspect_ai,
    lighteval,
    livebench,
    lm_eval,
    promptfoo,
    swebench,
    terminal_bench,
)
from false_progress.readers.journal import Journal
from false_progress.readers.names import clean, common_path, listed
from false_progress.readers.options import COLUMN_OPTIONS, ReadOptions
from false_progress.readers.raw import RawScores
from false_progress.readers.reading import Reading
from false_progress.readers.tables import reader as tables

StrPath = str | os.PathLike[str]
Scores = pd.DataFrame | StrPath | Sequence[StrPath]

_RUN_OPTIONS = ("metric", "models_by_folder")
_ALL_OPTIONS = (*COLUMN_OPTIONS, "ignore_columns", "sheet", "encoding", "filter", *_RUN_OPTIONS)


@dataclass(frozen=True)
class Format:
    recognises: Callable[[Path, str], bool]
    """Whether a file is this format's, given its path and, for JSON, its first characters."""
    read: Callable[[list[Path], ReadOptions, Journal], RawScores]
    options: tuple[str, ...] = _RUN_OPTIONS
    """The options that apply to it, of those that apply only to some formats."""


# The first format that recognises a file has it.
FORMATS = {
    "lighteval": Format(lighteval.recognises, lighteval.read),
    "lm-eval": Format(lm_eval.recognises, lm_eval.read, (*_RUN_OPTIONS, "filter")),
    "inspect": Format(inspect_ai.recognises, inspect_ai.read),
    "helm": Format(helm.recognises, helm.read, (*_RUN_OPTIONS, "filter")),
    "livebench": Format(livebench.recognises, livebench.read, ()),
    "evalscope": Format(evalscope.recognises, evalscope.read),
    "bfcl": Format(bfcl.recognises, bfcl.read, ("models_by_folder",)),
    "evalplus": Format(evalplus.recognises, evalplus.read),
    "gepa": Format(gepa.recognises, gepa.read, ()),
    "promptfoo": Format(promptfoo.recognises, promptfoo.read),
    "terminal-bench": Format(terminal_bench.recognises, terminal_bench.read, ("models_by_folder",)),
    "swebench": Format(swebench.recognises, swebench.read, ("filter", "models_by_folder")),
    "harbor": Format(harbor.recognises, harbor.read),
    "table": Format(tables.recognises, tables.read, _ALL_OPTIONS),
}


def read_paths(
    paths: StrPath | Iterable[StrPath],
    options: ReadOptions | None = None,
    *,
    purpose: Purpose = "trials",
) -> Reading:
    """Read tables of item scores, or the output of one evaluation harness.

    Raises `InputError`, naming the file and the cause, for input that is bad or ambiguous.
    """
    reading = understand(paths, options or ReadOptions(), purpose=purpose)
    if purpose == "trials":
        reading.require_enough()
    return reading


def read_frame(
    frame: pd.DataFrame, options: ReadOptions | None = None, *, purpose: Purpose = "trials"
) -> Reading:
    """Read a long or wide DataFrame of item scores. Ids may be in its index."""
    options, journal, source = options or ReadOptions(), Journal(), "DataFrame"
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Item scores must be a pandas DataFrame, not {type(frame).__name__}.")
    check_choice("The format of a DataFrame", options.format or "table", ("table",))
    _refuse_options(options, ("sheet", "encoding", "models_by_folder"), "a DataFrame")
    with _clear_errors():
        raw = tables.read_frame(frame, source, options, journal, purpose == "submission")
        reading = assemble(
            raw, options, journal, name="scores", format="table", source=source, purpose=purpose
        )
    if purpose == "trials":
        reading.require_enough()
    return reading


def paths_in(scores: Scores) -> list[str]:
    """The paths that `scores` consists of; none if it is anything else."""
    listed = list(scores) if isinstance(scores, list | tuple) else [scores]
    paths = [os.fspath(path) for path in listed if isinstance(path, str | os.PathLike)]
    return paths if len(paths) == len(listed) else []


def read_scores(
    scores: Scores | Reading, options: ReadOptions, *, purpose: Purpose = "trials"
) -> Reading:
    """Read a DataFrame, a path or paths. What has been read already is passed on."""
    if isinstance(scores, Reading):
        return scores
    if paths := paths_in(scores):
        return read_paths(paths, options, purpose=purpose)
    if gepa.is_result(scores):
        source = "The GEPA result"
        _refuse_options(options, _ALL_OPTIONS, "a GEPA result")
        raw = gepa.read_result(scores, source, options)
        return assemble(
            raw, options, Journal(), name="gepa", format="gepa", source=source, purpose=purpose
        )
    return read_frame(cast(pd.DataFrame, scores), options, purpose=purpose)


def format_of(scores: Scores) -> str:
    """The format in which they would be read."""
    if not (given := list(map(Path, paths_in(scores)))):
        return "table"
    with _clear_errors():
        return _detect(sources.find_files(given, Journal()), given, None, str(given[0]))[0]


def understand(
    paths: StrPath | Iterable[StrPath], options: ReadOptions, *, purpose: Purpose = "trials"
) -> Reading:
    """`read_paths`, without refusing one model or too few items."""
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not given:
        raise InputError("Name at least one file or folder to read.")
    if options.format is not None:
        check_choice("format", options.format, tuple(FORMATS))
    journal = Journal()
    source = str(given[0]) + (f" and {len(given) - 1:,} more" if len(given) > 1 else "")
    with _clear_errors():
        files = sources.find_files(given, journal)
        if options.item_list is not None:
            listing = os.path.realpath(options.item_list)
            files = [file for file in files if os.path.realpath(file) != listing]
        name, own = _detect(files, given, options.format, source)
        unsupported = set(_ALL_OPTIONS) - set(FORMATS[name].options)
        _refuse_options(options, sorted(unsupported), f"{name} files such as {own[0]}")
        if purpose == "submission" and name == "table":
            raw = tables.read(own, options, journal, model=_name(given))
        else:
            raw = FORMATS[name].read(own, options, journal)
        _report_unread(sorted(set(files) - set(own) - journal.used), given, name, journal)
        reading = assemble(
            raw,
            options,
            journal,
            name=_name(given),
            format=name,
            source=source,
            purpose=purpose,
        )
    return replace(reading, _files=frozenset([*given, *journal.used]))


def _detect(
    files: list[Path], given: list[Path], chosen: str | None, source: str
) -> tuple[str, list[Path]]:
    """The format, and the files that are in it."""
    claimed: dict[str, list[Path]] = {}
    for file in files:
        start = sources.head(file)
        for name in [chosen] if chosen else FORMATS:
            if FORMATS[name].recognises(file, start):
                claimed.setdefault(name, []).append(file)
                break
    named = sorted(set(files) & set(given))
    if chosen:
        own = sorted({*claimed.get(chosen, []), *named}) if chosen == "table" else None
        if own := own or claimed.get(chosen) or named:
            return chosen, own
        raise InputError(f"{source}: there are no {chosen} files in it. Check --format.")
    loose = claimed.pop("table", [])
    if claimed and (named_tables := sorted(set(loose) & set(named))):
        claimed["table"] = named_tables
    if len(claimed) > 1:
        examples = "; ".join(f"{name} ({own[0]})" for name, own in claimed.items())
        raise InputError(f"{source} mixes formats: {examples}. Choose one with --format.")
    if claimed:
        return claimed.popitem()
    if loose or named:
        return "table", sorted({*loose, *named})
    raise InputError(
        f"{source}: unknown format; no file in it is a table or a harness's results. "
        f"The formats that --format can name are {', '.join(FORMATS)}."
    )


def _refuse_options(options: ReadOptions, names: Iterable[str], what: str) -> None:
    for name in names:
        if getattr(options, name):
            raise InputError(Option(name), f" does not apply to {what}. Leave it out.")


def _report_unread(unread: list[Path], given: list[Path], name: str, journal: Journal) -> None:
    journal.count("other files, not read", len(unread))
    data = [file for file in unread if tables.recognises(file, "")]
    for file in data:
        try:
            sources.check_file(file)
        except InputError as error:
            journal.warn(str(error).removeprefix(str(file)).lstrip(), about=f"Not read: {file}")
    if data:
        journal.note(f"Not read, as they are not {name} results: {listed(map(str, data), 3)}.")
    reached = {path for file in journal.used for path in (file, *file.parents)}
    for path in given:
        if path not in reached:
            journal.warn("was named, but nothing was read from it.", about=path)


def _name(given: list[Path]) -> str:
    common = common_path(given)
    return clean(sources.stem(common) if common.is_file() else common.name) or "scores"


@contextmanager
def _clear_errors() -> Iterator[None]:
    """Messages quote users' files, so nothing in them may reach a terminal as a control code."""
    try:
        yield
    except InputError as error:
        raise InputError(error.message.printable()) from error
    except OSError as error:
        cause = f"Cannot read {error.filename or 'the input'}: {error.strerror or error}."
        raise InputError(printable(cause)) from error
