"""Randomness that depends on a seed, a trial, a purpose and a key, and on nothing else."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from false_progress.core.arithmetic import Floats

Words = NDArray[np.uint64]

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()


def key_codes(keys: Iterable[str]) -> Words:
    """A 64-bit code for each key."""
    return np.frombuffer(b"".join(map(_hash, keys)), dtype="<u8").astype(np.uint64)


def _mix(words: Words) -> Words:
    """Scramble in place, with the constants of SplitMix64 (Steele, Lea and Flood; Vigna)."""
    words ^= words >> 30
    words *= 0xBF58476D1CE4E5B9
    words ^= words >> 27
    words *= 0x94D049BB133111EB
    words ^= words >> 31
    return words


class Coins(NamedTuple):
    """An endless row of fair coins for every key. Saved routers rely on these exact values."""

    seed: int
    trial: int = 0
    purpose: str = "probe"

    def derive(self, purpose: str) -> "Coins":
        """Independent coins for another use."""
        return type(self)(self.seed, self.trial, f"{self.purpose}/{purpose}")

    def words(self, codes: Words, places: ArrayLike) -> Words:
        """The words at some places × keys. Coin t of a key is bit t % 64 of its word t // 64."""
        steps = (np.array(places, np.uint64) + 1) * _GOLDEN_RATIO
        return _mix(np.add.outer(steps, _mix(codes ^ np.uint64(self._stream()))))

    def uniforms(self, codes: Words, count: int = 1) -> Floats:
        """Keys × `count` numbers strictly between 0 and 1."""
        return ((self.words(codes, range(count)).T >> np.uint64(12)) + 0.5) * 2.0**-52

    def permutation(self, count: int) -> NDArray[np.intp]:
        return self.words(np.arange(count, dtype=np.uint64), [0]).ravel().argsort()

    def generator(self) -> np.random.Generator:
        """The same randomness in NumPy's usual form, for users' own code."""
        return np.random.default_rng(self._stream())

    def _stream(self) -> int:
        return int.from_bytes(_hash(f"{self.seed}/{self.trial}/{self.purpose}"), "little")
