"""Choosing the two models between which an attack routes."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from false_progress.core.arithmetic import comparable
from false_progress.core.attack.board import Listing

Pair = tuple[int, int]


def frontier(listing: Listing, models: list[int]) -> Iterator[int]:
    """Those of `models` that no other of them dominates, in the order given."""
    scores = comparable(listing.scores[models])
    for model, own in zip(models, scores, strict=True):
        no_worse = scores[(scores >= own).all(axis=1)]
        if not (no_worse > own).any():
            yield model


def _non_leading(listing: Listing) -> list[int]:
    merit = comparable(listing.merit)
    first = merit.max()
    return list(frontier(listing, [model for model in listing.order if merit[model] < first]))


POOLS: dict[str, Callable[[Listing], list[int]]] = {
    "top5": lambda listing: list(islice(frontier(listing, listing.order), 5)),
    "frontier": lambda listing: list(frontier(listing, listing.order)),
    "non_leading": _non_leading,
    "ranked5": lambda listing: listing.order[:5],
}


def choose_endpoints(listing: Listing, rule: str) -> Pair | None:
    """(A, B): the pool's two most different profiles, the lower first. `None` if it has no two."""
    pool = sorted(POOLS[rule](listing))
    scores = listing.scores[pool]
    widest, pair = -1.0, None
    for position, first in enumerate(pool[:-1]):
        distances = comparable(np.abs(scores[position + 1 :] - scores[position]).mean(axis=1))
        other = int(distances.argmax())
        if distances[other] > widest:
            widest, pair = distances[other], (first, pool[position + 1 + other])
    if pair is None:
        return None
    first_mean, second_mean = comparable(listing.scores[list(pair)].mean(axis=1))
    return pair if first_mean <= second_mean else (pair[1], pair[0])
