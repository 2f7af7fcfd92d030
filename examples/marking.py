"""What the recipes share: marking predictions, and a figure for a platform to sort by."""

from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import pandas as pd


class BadPredictionsError(ValueError):
    """The entrant's fault, in words that the entrant may see."""


def mark(predictions: Path | str | IO[bytes], answers: Path | str) -> dict[str, Any]:
    """The `scores` and `guarded` of `Season.submit`. Put your own scorer here.

    The entrant's file has the columns item and prediction. Yours has item, answer and set, which
    is `open` or `guarded`. Remove an item from it once it is void.
    """
    key = pd.read_csv(answers, dtype=str, keep_default_na=False, index_col="item")
    try:
        given = pd.read_csv(predictions, dtype=str, keep_default_na=False, index_col="item")
        right = given["prediction"].reindex(key.index) == key["answer"]
    except (ValueError, KeyError) as error:
        raise BadPredictionsError("Send a CSV of item and prediction, each item once.") from error
    if not key.index.isin(given.index).all():  # To name one could give a guarded id away.
        raise BadPredictionsError("Some items have no prediction. Send one for every item.")
    is_open = key["set"] == "open"
    return {"scores": right[is_open], "guarded": None if is_open.all() else right[~is_open]}


def columns(answer: Mapping[str, Any]) -> dict[str, float]:
    """Sort by Order, highest first: the champion, past champions, then the rest by score.

    Only taking the lead lifts it above 1, so no rule for ties can put a loser first.
    """
    score = answer["overall"] or 0
    return {"Order": answer["number"] if answer["leads"] else score, "Score": score}
