"""The table of formats, and the way from paths or a frame to a `Reading`."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from false_progress.errors import ChoiceError, InputError, Option
from false_progress.plumbing.limits import check_choice
from false_progress.plumbing.text import printable
from false_progress.readers import saved_rules, sources
from false_progress.readers.advice import Adviser, Loaded
from false_progress.readers.assemble import Purpose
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
from false_progress.readers.options import COLUMN_OPTIONS, ReadOptions, each
from false_progress.readers.raw import RawScores
from false_progress.readers.reading import Reading
from false_progress.readers.tables import reader as tables
from false_progress.readers.tables.reader import TableReader

StrPath = str | os.PathLike[str]
Scores = pd.DataFrame | StrPath | Sequence[StrPath]

_UNKNOWN = "unknown format; no file in it is a table or a harness's results"
_RUN_OPTIONS = ("metric", "models_by_folder")
_ALL_OPTIONS = (*COLUMN_OPTIONS, "ignore_columns", "sheet", "encoding", "filter", *_RUN_OPTIONS)


@dataclass(frozen=True)
class Format:
    recognises: Callable[[Path, str], bool]
    """Whether a file is this format's, by its path and, for JSON or CSV, its first letters."""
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
    "table": Format(tables.recognises, TableReader().read, _ALL_OPTIONS),
}


def read_scores(
    scores: Scores | Reading,
    options: ReadOptions | None = None,
    *,
    purpose: Purpose = "trials",
    known: Collection[str] = (),
) -> Reading:
    """Read tables of item scores, a DataFrame of them, or the output of one evaluation harness.

    The `known` ids are items, whatever their scores suggest. Raises `InputError`, naming the file
    and the cause, for input that is bad or ambiguous.
    """
    if isinstance(scores, Reading):
        return scores
    reading = understand(scores, options or ReadOptions(), purpose=purpose, known=known)
    if purpose == "trials":
        reading.require_enough()
    return reading


def understand(
    scores: Scores,
    options: ReadOptions,
    *,
    purpose: Purpose = "trials",
    known: Collection[str] = (),
) -> Reading:
    """`read_scores`, without refusing one model or too few items."""
    given = list(map(Path, paths_in(scores)))
    if given:
        name, source = _name(given), str(given[0])
        source += f" and {len(given) - 1:,} more" if len(given) > 1 else ""
    elif gepa.is_result(scores):
        name, source = "gepa", "The GEPA result"
    elif isinstance(scores, pd.DataFrame):
        name, source = "scores", "DataFrame"
    else:
        kind = type(scores).__name__
        raise InputError(f"Item scores must be a pandas DataFrame or paths, not {kind}.")
    check_choice("format", options.format or "table", tuple(FORMATS))
    saved = saved_rules.beside(given) if given else None
    if saved:
        options = saved_rules.options_under(saved, options)

    def read(options: ReadOptions, journal: Journal, loaded: Loaded) -> RawScores:
        reader = TableReader(name if purpose == "submission" else None, frozenset(known), loaded)
        if isinstance(scores, pd.DataFrame):
            check_choice("The format of a DataFrame", options.format or "table", ("table",))
            _refuse_options(options, ("sheet", "encoding", "models_by_folder"), "a DataFrame")
            return reader.read_frame(scores, options, journal)
        if not given:
            journal.format = "gepa"
            _refuse_options(options, _ALL_OPTIONS, "a GEPA result")
            return gepa.read_result(scores, source, options)
        own = _detect(given, options, journal)
        format = FORMATS[journal.format]
        unsupported = [option for option in _ALL_OPTIONS if option not in format.options]
        _refuse_options(options, unsupported, f"{journal.format} files such as {own[0]}")
        raw = (reader.read if journal.format == "table" else format.read)(own, options, journal)
        _report_unread(own, given, journal)
        return raw

    with _system_errors():
        reading = Adviser(read, options, source, purpose).reading(name)
    if saved:
        reading = saved_rules.reading_under(saved, reading)
    return replace(reading, _files=reading._files.union(given))


def paths_in(scores: Scores) -> list[str]:
    """The paths that `scores` consists of; none if it is anything else."""
    listed = list(scores) if isinstance(scores, list | tuple) else [scores]
    paths = [os.fspath(path) for path in listed if isinstance(path, str | os.PathLike)]
    return paths if len(paths) == len(listed) else []


def format_of(scores: Scores) -> str:
    """The format in which they would be read."""
    journal = Journal()
    with _system_errors(), suppress(InputError):  # Reading them reports it.
        _detect(list(map(Path, paths_in(scores))), ReadOptions(), journal)
    return journal.format


def _detect(given: list[Path], options: ReadOptions, journal: Journal) -> list[Path]:
    """Record the format and what each file is taken for, and return the format's own files."""
    listing = options.item_list and os.path.realpath(options.item_list)
    files = [f for f in sources.find_files(given, journal) if os.path.realpath(f) != listing]
    claimed: dict[str, list[Path]] = {}
    for file in files:
        start, names = sources.head(file), [options.format] if options.format else FORMATS
        name = next((name for name in names if FORMATS[name].recognises(file, start)), "")
        claimed.setdefault(name, []).append(file)
        journal.files[file] = f"{name} format" if name else "not read"
    others, named = claimed.pop("", []), set(given)
    if not claimed or claimed.keys() == {"table"}:  # A file that is named needs no usual suffix.
        format = options.format or "table"
        own = claimed.pop(format, [])
        if format == "table" or not own:
            own = sorted(own + [file for file in others if file in named])
        claimed = {format: own} if own else {}
    elif loose := [file for file in claimed.pop("table", []) if file in named]:
        claimed["table"] = loose
    if len(claimed) > 1:
        examples = "; ".join(f"{name} ({own[0]})" for name, own in claimed.items())
        raise ChoiceError(f"The input mixes formats: {examples}.", tries=each("format", claimed))
    if not claimed:
        kind = f"there are no {options.format} files in it" if options.format else _UNKNOWN
        raise ChoiceError(f"{listed(map(str, given))}: {kind}.")
    journal.format, own = claimed.popitem()
    return own


def _refuse_options(options: ReadOptions, names: Iterable[str], what: str) -> None:
    for name in names:
        if getattr(options, name):
            raise InputError(Option(name), f" does not apply to {what}. Leave it out.")


def _report_unread(own: list[Path], given: list[Path], journal: Journal) -> None:
    unread = sorted(journal.files.keys() - {*own, *journal.used})
    journal.files |= dict.fromkeys(unread, "not read")
    journal.count("other files, not read", len(unread))
    data = [file for file in unread if tables.recognises(file, "")]
    for file in data:
        try:
            sources.check_file(file)
        except InputError as error:
            journal.warn(str(error).removeprefix(str(file)).lstrip(), about=f"Not read: {file}")
    if names := list(map(str, dict.fromkeys([*data, *unread]))):
        journal.note(f"Not read, as they are not {journal.format} results: {listed(names, 5)}.")
    reached = {path for file in (*own, *journal.used) for path in (file, *file.parents)}
    for path in given:
        if path not in reached:
            journal.warn("was named, but nothing was read from it.", about=path)


def _name(given: list[Path]) -> str:
    common = common_path(given)
    return clean(sources.stem(common) if common.is_file() else common.name) or "scores"


@contextmanager
def _system_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"Cannot read {error.filename or 'the input'}: {error.strerror or error}."
        raise InputError(printable(cause)) from error
