"""Seeded Gaussian noise that depends only on an entry's number."""

import numpy as np
from scipy.special import ndtri

from false_progress.arithmetic import Floats
from false_progress.coins import Coins

_PAGE = 256


class NoiseSource:
    def __init__(self, coins: Coins) -> None:
        self._coins = coins
        self._pages: dict[tuple[int, int], Floats] = {}

    def overall(self, first: int, count: int) -> Floats:
        """A standard normal draw for the overall score of each of `count` entries."""
        return self._rows(first, count, 1)[:, 0]

    def profiles(self, first: int, count: int, scores: int) -> Floats:
        """Entries × released scores, independent of the draws for the overall."""
        return self._rows(first, count, 1 + scores)[:, 1:]

    def _rows(self, first: int, count: int, width: int) -> Floats:
        pages = range(first // _PAGE, (first + max(count - 1, 0)) // _PAGE + 1)
        parts = [self._page(page, width) for page in pages]
        rows = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return rows[first % _PAGE :][:count]

    def _page(self, page: int, width: int) -> Floats:
        if (page, width) not in self._pages:
            numbers = np.arange(page * _PAGE, (page + 1) * _PAGE, dtype=np.uint64)
            self._pages[page, width] = ndtri(self._coins.uniforms(numbers, width))
        return self._pages[page, width]
