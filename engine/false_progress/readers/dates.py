"""The entries' dates: a file of them, and their spellings."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, get_args

import pandas as pd

from false_progress.errors import InputError, Message, Option
from false_progress.plumbing.limits import MAX_MODELS
from false_progress.readers.journal import Journal
from false_progress.readers.names import either, listed, quoted
from false_progress.readers.tables.reader import load

DateOrder = Literal["dmy", "mdy", "ymd"]
ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)

_SHORT_FIRST = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)\.?(?:[ ,T]+(\d\d?:.*))?")
_IN_FULL = re.compile(
    r"(19|20)\d\d(\d{4}$|\d{4}T|\D+\d)|(?=.*\d\D+\d|.*\d{4}).*[^\W\d]{3}.*(\d{4}|-\d\d$)"
)
_ANY_DATE = re.compile(f"{_SHORT_FIRST.pattern}$|{_IN_FULL.pattern}")
_SERIAL = re.compile(r"[3-6]\d{4}([.,]\d+)?")  # Days as Excel counts them: 1982 to 2091.
_DAY_ZERO = pd.Timestamp("1899-12-30")
_WRITE = "Write dates as 2024-03-31."
_BLANK = ("", "na", "n/a", "nan", "nat", "none", "null", "unknown", "-", "?")


def read_dates(path: Path, models: Sequence[str], column: str | None) -> list[tuple[str, str]]:
    """Names and dates as written: the column that names most models, and the one with dates."""
    if not path.is_file():
        raise InputError(Option("dates"), f": there is no file {path}.")
    table = load(path, Journal())
    if len(table) > MAX_MODELS:
        raise InputError(f"{path} has {len(table):,} rows; the limit is {MAX_MODELS:,}.")
    labels = zip(table.names, map(table.labels, range(len(table.names))), strict=True)
    columns = [[heading, *(texts[code] for code in codes)] for heading, (codes, texts) in labels]
    known = {model.casefold() for model in models}
    names = max(columns, key=lambda cells: len(known & {cell.casefold() for cell in cells}))
    if known.isdisjoint(name.casefold() for name in names):
        raise InputError(f"{path} names none of the models, such as {listed(models, 3)}.")
    others = [cells for cells in columns if cells is not names]
    tiers = (
        [c for c in others if c[0].casefold() == (column or "date").casefold()],
        [c for c in others if any(map(_ANY_DATE.match, c))],
        [c for c in others if any(map(_SERIAL.fullmatch, c))],
    )
    offered = tiers[0] if column else next(filter(None, tiers), others)
    if len(offered) != 1:
        cause = f"{path}: which column has the dates? Name one of {listed(c[0] for c in others)}"
        raise InputError(cause, " with ", Option("date_column"), ".")
    rows = list(zip(names, offered[0], strict=True))
    name, date = rows[0]
    is_data = name.casefold() in known and (_ANY_DATE.match(date) or _SERIAL.fullmatch(date))
    return rows if is_data else rows[1:]


def match_dates(
    written: Sequence[tuple[str, str]], models: Sequence[str], order: DateOrder | None
) -> tuple[dict[str, pd.Timestamp], list[str]]:
    """Each model's date, and the names that are no model's. Letter case matters only if it must."""
    folded = pd.Series(list(models), [model.casefold() for model in models])
    spellings = dict(folded[~folded.index.duplicated(keep=False)]) | {m: m for m in models}
    given = [(name, text.strip()) for name, text in written if text.strip().lower() not in _BLANK]
    parsed = _parse({text: name for name, text in given}, order)
    dates: dict[str, pd.Timestamp] = {}
    unknown = []
    for name, text in given:
        model = spellings.get(name) or spellings.get(name.casefold())
        if model is None:
            unknown.append(name)
        elif dates.setdefault(model, parsed[text]) != parsed[text]:
            raise InputError(f"{quoted(model)} has two dates. Give each model one.")
    return dates, unknown


def _parse(owners: Mapping[str, str], order: DateOrder | None) -> dict[str, pd.Timestamp]:
    """Dates such as 03/04/24 are all read in one order, which must be the only one that fits."""
    short = {text: match for text in owners if (match := _SHORT_FIRST.fullmatch(text))}
    readings = {
        way: {text: _in_order(match, way) for text, match in short.items()}
        for way in ([order] if order else ORDERS)
    }
    fitting = [(way, read) for way, read in readings.items() if None not in read.values()]
    if not fitting:
        misfits = {way: [t for t in read if read[t] is None] for way, read in readings.items()}
        faults = [f"{quoted(texts[0])} is no date as {way}" for way, texts in misfits.items()]
        raise InputError(f"The dates fit no one order: {'; '.join(faults)}. {_WRITE}")
    for text in short:
        if len({read[text] for _, read in fitting}) > 1:
            days = {way: f"{read[text]:%d %B %Y}" for way, read in fitting}
            ways = (Message(day, " (", Option("date_order", way), ")") for way, day in days.items())
            raise InputError(f"The date {quoted(text)} is ambiguous: ", either(ways), "?")
    dates = {}
    for text, name in owners.items():
        date = fitting[0][1].get(text) or _timestamp(text)
        if date is None:
            raise InputError(f"Cannot read {quoted(text)}, of {quoted(name)}, as a date. {_WRITE}")
        dates[text] = date
    return dates


def _in_order(match: re.Match[str], order: str) -> pd.Timestamp | None:
    parts = dict(zip(order, match.groups()[:3], strict=True))
    year = "%Y" if len(parts["y"]) == 4 else "%y"
    day = pd.to_datetime("{y} {m} {d}".format(**parts), format=f"{year} %m %d", errors="coerce")
    return None if pd.isna(day) else _timestamp(f"{day:%Y-%m-%d} {match[4] or ''}")


def _timestamp(text: str) -> pd.Timestamp | None:
    """A date whose spelling leaves no doubt. In UTC, if it names a zone."""
    if _SERIAL.fullmatch(text):
        return pd.to_datetime(float(text.replace(",", ".")), unit="D", origin=_DAY_ZERO).round("s")
    if not _IN_FULL.match(text):  # `May-24` may lack its day or its year.
        return None
    try:
        days = pd.to_datetime([text], format="mixed", yearfirst=text[:4].isdigit(), utc=True)
        return days[0].tz_localize(None) if days[0].year > 1900 else None
    except (ValueError, OverflowError):
        return None
