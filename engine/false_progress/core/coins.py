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

    def words(self, codes: Words, first: int, count: int) -> Words:
        """Keys × `count` words from word `first` on. Coin t is bit t % 64 of word t // 64."""
        return self.words_at(codes, np.arange(first, first + count))

    def words_at(self, codes: Words, places: ArrayLike) -> Words:
        """Keys × the words at some places of each key's row."""
        starts = _mix(codes ^ self._stream())
        return _mix(starts[:, None] + (np.array(places, np.uint64) + 1) * _GOLDEN_RATIO)

    def uniforms(self, codes: Words, count: int = 1) -> Floats:
        """Keys × `count` numbers strictly between 0 and 1."""
        return ((self.words(codes, 0, count) >> np.uint64(12)) + 0.5) * 2.0**-52

    def permutation(self, count: int) -> NDArray[np.intp]:
        return self.words(np.arange(count, dtype=np.uint64), 0, 1)[:, 0].argsort()

    def generator(self) -> np.random.Generator:
        """The same randomness in NumPy's usual form, for users' own code."""
        return np.random.default_rng(self._stream())

    def _stream(self) -> Words:
        return key_codes([f"{self.seed}/{self.trial}/{self.purpose}"])
