"""The attack that readers run in their browser, against the engine's."""

import numpy as np
import pytest

from false_progress import Guarded
from false_progress.core.attack.routes import Lottery, Prompts
from false_progress.core.attack.task_linear import decode_between
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.trial import Sampler
from false_progress.readers.snapshots.loading import load_snapshot
from support.browser import expect


@pytest.mark.slow
@pytest.mark.parametrize("level", ["task", "aggregate"])
def test_the_readers_attack_gives_the_engines_scores(visit, level):
    page = visit("play.html")
    expect(page.locator(".outcome")).to_be_visible()
    snapshot, policy = load_snapshot("terminal_science"), Guarded(0.5, 60, level)
    probes, titles = 23, set()
    for number in range(8):
        trial, pair = Sampler(snapshot, 0).trial(number), (8, 16) if number % 2 else (3, 15)
        board = SimulatedBoard(trial, policy)
        endings = decode_between(pair, board, range(1, probes + 2), trial.coins())
        board.submit(endings[-1].route)
        sides = {"reused": trial.reused, "heldout": trial.heldout, "guarded": board.ranked}
        codes = np.concatenate([side.prompts.codes for side in sides.values()])
        prompts, keys = Prompts(codes, np.zeros(len(codes), int)), iter(range(len(codes)))
        given = {
            "sets": {
                n: [{"item": int(i), "key": next(keys)} for i in s.positions]
                for n, s in sides.items()
            },
            "signs": Lottery(trial.coins()).picks(prompts, range(probes)).T.tolist(),
            "ties": (trial.coins().derive("tie").words(codes, [0])[0] % 2 == 1).tolist(),
            "choice": {"a": pair[0], "b": pair[1], "level": level, "probes": probes, "step": 0.5},
        }
        result = page.evaluate(
            """({ sets, signs, ties, choice }) => {
                const { tasks, passes, runs } = playData;
                const scores = passes.map(row => row.map(count => count / runs));
                const luck = { sets, toA: (t, key) => signs[t][key], tieToA: key => ties[key] };
                return attack.run({ tasks, scores }, luck, choice) }""",
            given,
        )
        for name, side in sides.items():
            expected = side.score([ending.route for ending in endings[1:]]).overall
            assert [one[name] for one in result["routers"][1:]] == pytest.approx(expected)
            assert [one[name] for one in result["genuine"]] == pytest.approx(side.genuine.overall)
        assert result["champion"]["guarded"] == pytest.approx(board.state.shown)
        titles.add(len(board.leads) > 1)
    assert titles == {True, False}
