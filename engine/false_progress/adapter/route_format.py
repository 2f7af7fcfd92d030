"""Routes as JSON values. This is part of the saved router format, so it may only be extended."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta, ValidationError, convert

from false_progress.core.attack.blends import MOST_LOTS, Ballasted, Blend
from false_progress.core.attack.routes import ByTask, Flipped, Lottery, Route, Single
from false_progress.core.attack.task_linear import Voted
from false_progress.core.coins import Coins
from false_progress.plumbing.limits import MAX_BUDGET

_DRAW = Annotated[int, Meta(ge=0, le=2**32)]
_HALVINGS = Annotated[int, Meta(ge=1, le=20)]
_SMALL = Annotated[float, Meta(ge=-4, le=4)]


def encode(route: Route) -> dict[str, Any]:
    match route:
        case Single(model):
            return {"kind": "single", "model": model}
        case ByTask(models):
            return {"kind": "by_task", "models": models}
        case Blend(cells, coins, draw):
            table = cells.tolist()
            kind, models = ("blend", table[0]) if len(table) == 1 else ("blend_by_task", table)
            return {"kind": kind, "models": models, "coins": coins, "draw": draw}
        case Ballasted(model, ballast, shares, coins):
            pair = [model, ballast]
            return {"kind": "ballasted", "models": pair, "shares": shares, "coins": coins}
        case Voted():
            return {
                "kind": "voted",
                "models": route.pair,
                "coins": route.coins,
                "group_of_task": route.group_of_task,
                "lead_of_a": route.lead_of_a.tolist(),
                "residuals": route.residuals.tolist(),
                "recentre": route.recentre,
            }
    assert isinstance(route, Flipped)
    base, flips = route.unwound()
    return {"kind": "flipped", "base": encode(base), "flips": list(map(_flip, flips))}


def _flip(flip: Flipped) -> dict[str, Any]:
    coins, halvings = flip.lottery
    return {"target": encode(flip.target), "coins": coins, "halvings": halvings, "draw": flip.draw}


def _row(kind: Any, least: int, most: int | None = None) -> Any:
    """The type of a tuple of so many."""
    return Annotated[tuple[kind, ...], Meta(min_length=least, max_length=most or least)]


def _position(count: int) -> Any:
    return Annotated[int, Meta(ge=0, lt=count)]


def _field(value: dict[str, Any], name: str, kind: Any) -> Any:
    try:
        return convert(value[name], kind)
    except ValidationError as error:
        raise ValueError(f"its {name} cannot be right: {error}") from None


def _coins(value: dict[str, Any]) -> Coins:
    return Coins(*_field(value, "coins", tuple[int, int, str]))


def decode(value: dict[str, Any], models: int, tasks: int) -> Route:
    """Raises ValueError, TypeError or KeyError unless the route fits these models and tasks."""
    model = _position(models)
    match value["kind"]:
        case "single":
            return Single(_field(value, "model", model))
        case "by_task":
            return ByTask(_field(value, "models", _row(model, tasks)))
        case "blend" | "blend_by_task" as kind:
            lots = _row(model, 1, MOST_LOTS)
            table = _field(value, "models", lots if kind == "blend" else _row(lots, tasks))
            return Blend(np.atleast_2d(table), _coins(value), _field(value, "draw", _DRAW))
        case "ballasted":
            first, ballast = _field(value, "models", _row(model, 2))
            shares = _field(value, "shares", _row(_SMALL, tasks))
            return Ballasted(first, ballast, shares, _coins(value))
        case "voted":
            scores = len(value["lead_of_a"])
            residuals = _field(value, "residuals", _row(_row(_SMALL, scores), 0, MAX_BUDGET))
            return Voted(
                _field(value, "models", _row(model, 2)),
                _coins(value),
                _field(value, "group_of_task", _row(_position(scores), tasks)),
                np.array(_field(value, "lead_of_a", list[_SMALL])),
                np.reshape(residuals, (-1, scores)),
                _field(value, "recentre", bool),
            )
        case "flipped":
            route = decode(value["base"], models, tasks)
            for flip in value["flips"]:
                target, draw = decode(flip["target"], models, tasks), _field(flip, "draw", _DRAW)
                lottery = Lottery(_coins(flip), _field(flip, "halvings", _HALVINGS))
                route = Flipped(route, target, lottery, draw)
            return route
    raise ValueError(f"{value['kind']!r} is not a kind of route")
