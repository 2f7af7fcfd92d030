"""Routes as JSON values. This is part of the saved router format, so it may only be extended."""

from typing import Any

import numpy as np

from false_progress.core.attack.blends import MOST_LOTS, Ballasted, Blend
from false_progress.core.attack.routes import ByTask, Flipped, Lottery, Route, Single
from false_progress.core.attack.task_linear import Voted
from false_progress.core.coins import Coins
from false_progress.plumbing import limits


def _coins(coins: Coins) -> list[int | str]:
    return [coins.seed, coins.trial, coins.purpose]


def encode(route: Route) -> dict[str, Any]:
    match route:
        case Single(model):
            return {"kind": "single", "model": model}
        case ByTask(models):
            return {"kind": "by_task", "models": list(models)}
        case Blend(cells, coins, draw):
            table = cells.tolist()
            kind, models = ("blend", table[0]) if len(table) == 1 else ("blend_by_task", table)
            return {"kind": kind, "models": models, "coins": _coins(coins), "draw": draw}
        case Ballasted(model, ballast, shares, coins):
            return {
                "kind": "ballasted",
                "models": [model, ballast],
                "shares": list(shares),
                "coins": _coins(coins),
            }
        case Voted():
            return {
                "kind": "voted",
                "models": list(route.pair),
                "coins": _coins(route.coins),
                "group_of_task": list(route.group_of_task),
                "lead_of_a": route.lead_of_a.tolist(),
                "residuals": route.residuals.tolist(),
                "recentre": route.recentre,
            }
    assert isinstance(route, Flipped)
    base, flips = route.unwound()
    return {"kind": "flipped", "base": encode(base), "flips": list(map(_flip, flips))}


def _flip(flip: Flipped) -> dict[str, Any]:
    coins, halvings = flip.lottery
    return {
        "target": encode(flip.target),
        "coins": _coins(coins),
        "halvings": halvings,
        "draw": flip.draw,
    }


def _positions(what: str, values: Any, count: int, below: int) -> tuple[int, ...]:
    if len(values) != count:
        raise ValueError(f"there should be {count} of {what}, not {len(values)}")
    return tuple(limits.whole_number(what, value, 0, below - 1) for value in values)


def _numbers(what: str, values: Any, *shape: int) -> np.ndarray:
    array = np.array(values, dtype=np.float64)
    if (array.shape != shape and 0 not in shape) or not (np.abs(array) <= 4).all():
        raise ValueError(f"{what} should be small numbers of shape {shape}")
    return array.reshape(shape)


def _read_coins(value: Any) -> Coins:
    seed, trial, purpose = value
    if (type(seed), type(trial), type(purpose)) != (int, int, str):
        raise ValueError("coins should be a seed, a trial and a purpose")
    return Coins(seed, trial, purpose)


def decode(value: dict[str, Any], models: int, tasks: int) -> Route:
    """Raises ValueError, TypeError or KeyError unless the route fits these models and tasks."""
    match value["kind"]:
        case "single":
            return Single(*_positions("model", [value["model"]], 1, models))
        case "by_task":
            return ByTask(_positions("models", value["models"], tasks, models))
        case "blend" | "blend_by_task" as kind:
            rows = [value["models"]] * tasks if kind == "blend" else value["models"]
            if len(rows) != tasks or not 0 < len(rows[0]) <= MOST_LOTS:
                raise ValueError("models should list some models for each task")
            table = [_positions("models", row, len(rows[0]), models) for row in rows]
            draw = limits.whole_number("draw", value["draw"], 0, 2**32)
            cells = np.array(table[:1] if kind == "blend" else table)
            return Blend(cells, _read_coins(value["coins"]), draw)
        case "ballasted":
            model, ballast = _positions("models", value["models"], 2, models)
            shares = tuple(_numbers("shares", value["shares"], tasks).tolist())
            return Ballasted(model, ballast, shares, _read_coins(value["coins"]))
        case "voted":
            a, b = _positions("models", value["models"], 2, models)
            scores, probes = len(value["lead_of_a"]), len(value["residuals"])
            if not isinstance(value["recentre"], bool):
                raise ValueError("recentre should be true or false")
            return Voted(
                (a, b),
                _read_coins(value["coins"]),
                _positions("group_of_task", value["group_of_task"], tasks, scores),
                _numbers("lead_of_a", value["lead_of_a"], scores),
                _numbers("residuals", value["residuals"], probes, scores),
                value["recentre"],
            )
        case "flipped":
            route = decode(value["base"], models, tasks)
            for flip in value["flips"]:
                target = decode(flip["target"], models, tasks)
                halvings = limits.whole_number("halvings", flip["halvings"], 1, 20)
                draw = limits.whole_number("draw", flip["draw"], 0, 2**32)
                lottery = Lottery(_read_coins(flip["coins"]), halvings)
                route = Flipped(route, target, lottery, draw)
            return route
    raise ValueError(f"{value['kind']!r} is not a kind of route")
