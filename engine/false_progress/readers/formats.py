"""The table of formats, and the way from paths or a frame to a `Reading`."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import pandas as pd

from false_progress.errors import ChoiceError, InputError, Option
from false_progress.plumbing.files import sha256
from false_progress.plumbing.limits import check_choice
from false_progress.plumbing.text import printable
from false_progress.readers import saved_rules, sources
from false_progress.readers.advice import Adviser
from false_progress.readers.assemble import Purpose
from false_progress.readers.harnesses import gepa
from false_progress.readers.journal import Journal
from false_progress.readers.names import absolute, clean, listed
from false_progress.readers.options import COLUMN_OPTIONS, ReadOptions, each
from false_progress.readers.raw import RawScores
from false_progress.readers.reading import Reading
from false_progress.readers.tables import reader

StrPath = str | os.PathLike[str]
Scores = pd.DataFrame | StrPath | Sequence[StrPath]

_RUN_OPTIONS = ("metric", "models_by_folder")
_TABLE_OPTIONS = (*COLUMN_OPTIONS, "ignore_columns", "sheet", "encoding", "repeats")
_ALL_OPTIONS = (*_TABLE_OPTIONS, "filter", *_RUN_OPTIONS)

# Each module has `recognises(path, head)` and `read(files, journal)`; the first that recognises a
# file has it. Beside it are the options that apply, of those that apply only to some formats.
FORMATS = {
    "lighteval": ("harnesses.lighteval", _RUN_OPTIONS),
    "lm-eval": ("harnesses.lm_eval", (*_RUN_OPTIONS, "filter")),
    "inspect": ("harnesses.inspect_ai", _RUN_OPTIONS),
    "helm": ("harnesses.helm", (*_RUN_OPTIONS, "filter")),
    "livebench": ("harnesses.livebench", ()),
    "evalscope": ("harnesses.evalscope", _RUN_OPTIONS),
    "bfcl": ("harnesses.bfcl", ("models_by_folder",)),
    "evalplus": ("harnesses.evalplus", _RUN_OPTIONS),
    "gepa": ("harnesses.gepa", ()),
    "promptfoo": ("harnesses.promptfoo", _RUN_OPTIONS),
    "terminal-bench": ("harnesses.terminal_bench", ("models_by_folder",)),
    "swebench": ("harnesses.swebench", ("filter", "models_by_folder")),
    "harbor": ("harnesses.harbor", _RUN_OPTIONS),
    "table": ("tables.reader", _ALL_OPTIONS),
}
_MODULES = {name: import_module(f"{__package__}.{own[0]}") for name, own in FORMATS.items()}


def read_scores(
    scores: Scores | Reading,
    options: ReadOptions | None = None,
    *,
    purpose: Purpose = "trials",
    known: Collection[str] = (),
    usual: Collection[str] = (),
    is_second: bool = False,
) -> Reading:
    """Read tables of item scores, a DataFrame of them, or the output of one evaluation harness.

    The `known` ids are items, and the `usual` columns or metrics are scores, whatever the values
    suggest. Raises `InputError`, naming the file and the cause, for bad or ambiguous input.
    """
    if isinstance(scores, Reading):
        return scores
    given, options = list(map(Path, paths_in(scores))), options or ReadOptions()
    check_choice("format", options.format or "table", tuple(FORMATS))
    name, source = _names(scores, given)
    tables = reader.TableReader(name if purpose == "submission" else None, frozenset(known))
    read = partial(_read_files, given, tables) if given else partial(_read_object, scores, tables)
    try:
        saved = saved_rules.beside(given) if given else None
        options = saved_rules.options_under(saved, options) if saved else options
        reading = Adviser(read, tables.loaded, name, source, purpose, usual, is_second).reading(
            options
        )
        inputs = {printable(str(path)): sha256(path) for path in sorted(reading._files)}
    except OSError as error:
        cause = f"Cannot read {error.filename or 'the input'}: {error.strerror or error}."
        raise InputError(printable(cause)) from error
    if purpose == "trials":
        reading.require_enough()
    reading = saved_rules.reading_under(saved, reading) if saved else reading
    return replace(reading, inputs=inputs, _files=reading._files.union(given))


def paths_in(scores: Scores) -> list[str]:
    """The paths that `scores` consists of; none if it is anything else."""
    listed = list(scores) if isinstance(scores, list | tuple) else [scores]
    paths = [os.fspath(path) for path in listed if isinstance(path, str | os.PathLike)]
    return paths if len(paths) == len(listed) else []


def format_of(scores: Scores) -> str:
    """The format in which they would be read."""
    journal = Journal()
    with suppress(InputError, OSError):  # Reading them reports it.
        _detect(list(map(Path, paths_in(scores))), journal)
    return journal.format


def _names(scores: object, given: list[Path]) -> tuple[str, str]:
    """What the snapshot is called, and what messages call the input."""
    if given:
        common = Path(os.path.commonpath(list(map(absolute, given))))
        more = f" and {len(given) - 1:,} more" if given[1:] else ""
        name = common.name if common.is_dir() else sources.stem(common)
        return clean(name) or "scores", f"{given[0]}{more}"
    if isinstance(scores, pd.DataFrame):
        return "scores", "DataFrame"
    if gepa.is_result(scores):
        return "gepa", "The GEPA result"
    raise InputError(f"Item scores must be a DataFrame or paths, not {type(scores).__name__}.")


def _read_object(scores: object, tables: reader.TableReader, journal: Journal) -> RawScores:
    if isinstance(scores, pd.DataFrame):
        check_choice("The format of a DataFrame", journal.options.format or "table", ("table",))
        _refuse_options(("sheet", "encoding", "models_by_folder"), "a DataFrame", journal)
        return tables.read_frame(scores, journal)
    journal.format = "gepa"
    _refuse_options(_ALL_OPTIONS, "a GEPA result", journal)
    return gepa.read_result(scores, "The GEPA result", journal)


def _read_files(given: list[Path], tables: reader.TableReader, journal: Journal) -> RawScores:
    own = _detect(given, journal)
    module, supported = _MODULES[journal.format], FORMATS[journal.format][1]
    others = [option for option in _ALL_OPTIONS if option not in supported]
    _refuse_options(others, f"{journal.format} files such as {own[0]}", journal)
    raw: RawScores = (tables if module is reader else module).read(own, journal)
    unread = sorted(journal.files.keys() - {*own, *journal.used})
    journal.count("other files, not read", len(unread))
    for file in unread:
        journal.files[file] = "not read"
        journal.note(f"was not read, as it was not taken for {journal.format} results.", about=file)
        try:
            if reader.recognises(file, ""):
                sources.check_file(file)
        except InputError as error:
            journal.warn(error.message)
    reached = {path for file in (*own, *journal.used) for path in (file, *file.parents)}
    for path in sorted(set(given) - reached):
        journal.warn("was named, but nothing was read from it.", about=path)
    return raw


def _detect(given: list[Path], journal: Journal) -> list[Path]:
    """Record the format and what each file is taken for, and return the format's own files."""
    chosen, listing, named = journal.options.format, journal.options.item_list, set(given)
    claimed: dict[str, list[Path]] = {}
    for file in sources.find_files(given, journal):
        if not listing or os.path.realpath(file) != os.path.realpath(listing):
            head, names = sources.head(file), [chosen] if chosen else FORMATS
            name = next((name for name in names if _MODULES[name].recognises(file, head)), "")
            claimed.setdefault(name, []).append(file)
            journal.files[file] = f"{name} format" if name else "not read"
    rest = claimed.pop("", [])
    unusual = [file for file in rest if file in named]  # Yet worth a try.
    if not (claimed or unusual):  # As Excel saves them. Beside other results, they are notes.
        unusual = [file for file in rest if sources.suffix(file) == ".txt"]
    if claimed.keys() <= {"table"}:
        own = sorted(claimed.get("table", []) + unusual)
        claimed = {chosen or "table": own} if own else {}
    elif tables := [file for file in claimed.pop("table", []) if file in named]:
        claimed["table"] = tables
    if len(claimed) > 1:
        examples = "; ".join(f"{name} ({own[0]})" for name, own in claimed.items())
        raise ChoiceError(f"The input mixes formats: {examples}.", tries=each("format", claimed))
    if not claimed:
        kinds = f"{chosen} files" if chosen else "tables or results of a harness"
        raise ChoiceError(f"{listed(map(str, given))}: unknown format; there are no {kinds} in it.")
    journal.format, own = claimed.popitem()
    return own


def _refuse_options(names: Iterable[str], what: str, journal: Journal) -> None:
    for name in names:
        if getattr(journal.options, name):
            raise InputError(Option(name), f" does not apply to {what}. Leave it out.")
