"""Eight items, of which one model solves six and the other three."""

SCORES = {"alder": [1, 1, 1, 0, 1, 0, 1, 1], "birch": [1, 0, 0, 0, 1, 0, 0, 1]}
RIGHT = {"alder": 75, "birch": 37.5}
