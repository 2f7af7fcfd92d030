"""Randomness for a live board, which nobody can work out from what the board has released."""

import hashlib

import numpy as np

from false_progress.core.coins import Coins, Words


class SecretCoins(Coins):
    """Coins from SHAKE-256, keyed with the seed. The mixer of `Coins` can be run backwards."""

    __slots__ = ()

    def states(self, codes: Words) -> Words:
        return codes

    def words_from(self, states: Words, first: int, count: int) -> Words:
        key = f"{self.seed}/{self.trial}/{self.purpose}/"
        streams = (hashlib.shake_256(f"{key}{code}".encode()) for code in states.tolist())
        drawn = b"".join(stream.digest(8 * (first + count))[8 * first :] for stream in streams)
        return np.frombuffer(drawn, "<u8").astype(np.uint64).reshape(len(states), count).T

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(
            self.derive("generator").words(np.zeros(1, np.uint64), 0, 4)[0]
        )
