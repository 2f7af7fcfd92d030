"""A long table: which one column holds the scores, and which names the items."""

import numpy as np
import pandas as pd

from false_progress.errors import ChoiceError, NoScoresError, Private
from false_progress.readers.names import listed, quoted
from false_progress.readers.options import each
from false_progress.readers.tables.cells import Column
from false_progress.readers.tables.headings import ANSWER, ID, MEASURE, PREDICTION, plain
from false_progress.readers.tables.roles import Roles, score_rank


def choose_score(roles: Roles) -> None:
    """Take the column with the most telling heading. Doubt it if it has a rival, or ask."""
    if "score" not in roles.of:
        if roles.options.metric and "metric" not in roles.of:
            raise roles.table.lacks("metric")
        ranks = {column: rank for column in roles.free if (rank := score_rank(column)) is not None}
        if not ranks:
            raise roles.no_scores()
        best, *rest = sorted(ranks, key=ranks.__getitem__)
        rivals = [column for column in rest if not _are_equal(column, best)]
        if ties := [column.name for column in rivals if ranks[column] == ranks[best]]:
            raise which_score(roles, [best.name, *ties])
        worst = 4 if ranks[best] > 1 or plain(best.name) == "success" else 3
        names = [c.name for c in rivals if c.content.varies and ranks[c] <= worst]
        if ranks[best] > 3 and not best.content.varies:  # `success` may be true throughout.
            names += [
                column.name for column in rivals if ranks[column] > 4 and column.role == "score"
            ]
        compared = [way for way in roles.other_scores() if "prediction_column" in way]
        if names or (compared and (ranks[best] > 3 or _may_be_confidence(roles, best))):
            why = f", but could be in {listed(names)}" if names else ", which may be a confidence"
            text = Private(f" from column {quoted(best.name)}{why}", " by a guess")
            tries = each("score_column", [best.name, *names]) + compared
            roles.journal.doubt("The scores were taken", text, ".", tries=tries)
        roles.give("score", best)
    roles.scores = {roles.of["score"]: roles.of["score"].name}


def which_score(roles: Roles, names: list[str]) -> ChoiceError:
    cause = f"{roles.table.source}: the score could be any of "
    return ChoiceError(cause, Private(listed(names)), ".", tries=each("score_column", names))


def _may_be_confidence(roles: Roles, column: Column) -> bool:
    """Beside the few labels of a classifier, a `score` that is never 0 or 1 is how sure it was."""
    items = len(roles.table) / (len(roles.of["model"].labels) if "model" in roles.of else 1)
    has_classes = any(c.says(ANSWER) and 2 * len(c.labels) <= items for c in roles.free)
    return has_classes and column.content.grain == "continuous"


def _are_equal(one: Column, other: Column) -> bool:
    are_numbers = one.content.share == other.content.share == 1
    return are_numbers and np.array_equal(one.numbers(), other.numbers(), equal_nan=True)


def id_columns(roles: Roles) -> list[Column]:
    """The free columns that tell a model's rows apart, those that are named like ids first."""
    likely = [c for c in roles.free if c.says(ID) or not (c.content.fits or c.is_index)]
    full = [c for c in likely if not c.says(PREDICTION, ANSWER, MEASURE) and "" not in c.labels]
    found = [column for column in full if roles.recurs(column) and roles.is_key(column)]
    return sorted(found, key=lambda column: not column.says(ID))


def find_labels(roles: Roles) -> None:
    """Find the item, if no heading names it or the one that does only numbers the rows."""
    of, cause = roles.of, "no column is clearly the item."
    for role, is_needed in (("model", roles.common is None), ("item", "prompt" not in of)):
        paths = [column for column in roles.free if column.role == role]
        if role not in of and is_needed and len(paths) == 1:  # Such as `doc.id`.
            roles.give(role, paths[0])
    if "item" in of:
        is_sound = roles.options.item_column or roles.recurs(of["item"])
        if is_sound or not (of["item"].counts_rows or "prompt" in of or id_columns(roles)):
            return
        cause = f"no two rows share an id in column {quoted(roles.release('item').name)}."
    ids, index = id_columns(roles), [] if "model" in of else roles.index()
    named = [column for column in ids if column.says(ID)]
    if "prompt" in of and roles.table.keys:  # Records' own keys, though they only count.
        named += index
    if "prompt" in of and (roles.is_key(of["prompt"]) or not named):
        roles.give("item", of["prompt"])
    elif "task" in of and not named and ("repeat" in of or roles.is_key()):
        roles.give("item", of.pop("task"))  # Agent benchmarks call each item a task.
    elif named or index:
        roles.give("item", [*named, *index][0])
    elif ids:  # It may be the text of the items, which must not show.
        roles.give("item", of.setdefault("prompt", ids[0]))
    else:
        raise NoScoresError(f"{roles.table.source}: {cause}", tries=roles.others("item"))


def prefer_shared_ids(found: list[Roles]) -> None:
    """Ids that only number each model's rows give one prompt, or one name, several ids."""
    offers = list(map(_other_ids, found))
    for name in (name for name in offers[0] if all(name in offer for offer in offers)):
        frames = []
        for roles, offer in zip(found, offers, strict=True):
            own = {role: roles.of[role].at for role in ("item", "task") if role in roles.of}
            frames.append(roles.table.frame(own | {"other": offer[name].at}).drop_duplicates())
        pairs = pd.concat(frames).drop_duplicates()
        by_chance = 0 if "prompt" in found[0].of else 0.1
        if pairs.drop(columns="item").duplicated().mean() > by_chance:
            found[0].journal.note(f"Ids differ by model, so items were joined on {quoted(name)}.")
            for roles, offer in zip(found, offers, strict=True):
                roles.of["item"] = offer[name]
                roles.of.setdefault("prompt", offer[name])  # Its text must not show.
            return


def _other_ids(roles: Roles) -> dict[str, Column]:
    """By name, the columns of text that could stand in for the ids."""
    if prompt := roles.of.get("prompt"):
        is_key = prompt is not roles.of["item"] and all(prompt.labels) and roles.is_key(prompt)
        return {prompt.name: prompt} if is_key else {}
    is_numeric = all(label.isdigit() for label in roles.of["item"].labels)
    return {c.name: c for c in id_columns(roles) if not c.content.kind} if is_numeric else {}
