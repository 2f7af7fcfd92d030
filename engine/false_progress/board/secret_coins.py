"""Randomness for a live board, which nobody can work out from what the board has released."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike

from false_progress.core.coins import Coins, Words


class SecretCoins(Coins):
    """Coins from SHAKE-256, keyed with the seed. The mixer of `Coins` can be run backwards."""

    __slots__ = ()

    def words(self, codes: Words, places: ArrayLike) -> Words:
        key, count = f"{self.seed}/{self.trial}/{self.purpose}/", int(np.max(places)) + 1
        streams = (hashlib.shake_256(f"{key}{code}".encode()) for code in codes.tolist())
        drawn = np.frombuffer(b"".join(stream.digest(8 * count) for stream in streams), "<u8")
        return drawn.astype(np.uint64).reshape(len(codes), count).T.take(np.array(places), axis=0)

    def generator(self) -> np.random.Generator:
        words = self.derive("generator").words(np.zeros(1, np.uint64), range(4))
        return np.random.default_rng(words[:, 0])
