"""Write a reading as one wide table that reads back to the same scores."""

from pathlib import Path

import pandas as pd

from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError, Option
from false_progress.plumbing.spreadsheet import write_csv
from false_progress.readers.formats import read_scores
from false_progress.readers.reading import Reading
from false_progress.readers.tables.headings import MARK

_NO_KEYS = "The file holds no prompt keys"


def as_frame(snapshot: Snapshot) -> pd.DataFrame:
    """`item, category, task` and a column for each model."""
    labels = {"item": snapshot.items, "category": snapshot.categories, "task": snapshot.tasks}
    scores = pd.DataFrame(snapshot.scores.T, columns=list(snapshot.models))
    return pd.concat([pd.DataFrame(labels), scores], axis=1)


def export(reading: Reading, path: Path) -> list[str]:
    """Write `item, category, task` and a column per model. Returns what the file cannot hold."""
    if path.exists() and any(path.samefile(file) for file in reading._files):
        raise InputError(f"{path} is one of the inputs. Name another file to write.")
    snapshot = reading._unpooled or reading.snapshot
    frame = as_frame(snapshot)
    if not _reads_back(frame, snapshot.models):
        frame.columns = [*frame.columns[:3], *(MARK + model for model in snapshot.models)]
    write_csv(frame, path)

    rules, caveats = snapshot.rules, []
    names = "weighting", "ranking", "precision", "heldout_share"
    options = (Option(name, getattr(rules, name)) for name in names)
    own = [option.flag for option in options if option.value != getattr(Rules, option.name)]
    if own:
        caveats.append(f"The file holds no scoring rules: read it with {' '.join(own)}.")
    labels = zip(snapshot.keys, snapshot.tasks, snapshot.items, strict=True)
    if len(set(snapshot.keys)) < len(snapshot.keys):
        caveats.append(f"{_NO_KEYS}, so items that share a prompt may be split. Use the originals.")
    elif any(key not in (item, f"{task}/{item}") for key, task, item in labels):
        caveats.append(f"{_NO_KEYS}: it gives the same scores, but other random splits.")
    return caveats


def _reads_back(frame: pd.DataFrame, models: tuple[str, ...]) -> bool:
    """False if some model would be taken for something else, as one called `score` would."""
    try:
        again = read_scores(frame)
    except InputError:
        return False
    return again.snapshot.models == models and not again.doubts
