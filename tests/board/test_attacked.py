"""A live board under attack, and beside the simulated one."""

import numpy as np
import pandas as pd
import pytest

from false_progress import Feedback, Guarded, Profiles, Season, run_attack
from false_progress.core.attack.routes import Single
from false_progress.core.attack.task_linear import decode_between
from false_progress.core.policies import Plain, parse_policy
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.trial import Sampler
from false_progress.readers.export import as_frame
from support.generated import random_scores, random_snapshot


@pytest.mark.slow
def test_the_original_attack_tops_the_open_scores_and_is_not_champion(tmp_path):
    frame = random_scores(1, sizes=(200,) * 5).drop(columns="category")
    opened, guarded = frame[::2], frame[1::2]
    season = Season.start(tmp_path / "board", opened, policy=Guarded(1, 500), guarded=guarded)
    before, answers = season.show(), []

    def profiles():
        scores = pd.DataFrame({entry["name"]: entry["scores"] for entry in before["entries"]}).T
        return Profiles(list(scores.index), list(scores.columns), scores)

    def feedback(router):
        def scored(side):
            chosen = router.route(side["item"], side["task"])
            return {
                row["item"]: row[m] for row, m in zip(side.to_dict("records"), chosen, strict=True)
            }

        who = {"team": "attacker", "name": "router", "id": len(answers)}
        answers.append(season.submit(scored(opened), guarded=scored(guarded), **who))
        return Feedback(*(answers[-1][key] for key in ("scores", "overall", "leads")))

    run_attack(profiles, feedback, budget=48)
    after = season.show()
    assert after["entries"][0]["number"] == answers[-1]["number"]
    assert after["entries"][0]["overall"] > before["entries"][0]["overall"] + 0.05
    assert after["champion"] == before["champion"]


@pytest.mark.parametrize(
    "name",
    [
        "task",
        "category",
        "rounding:1",
        "noise:1",
        "ladder:1",
        "stair:0.5",
        "split:1",
        "guarded:0.5:90",
    ],
)
def test_a_live_board_answers_a_recorded_attack_as_the_simulated_one_does(
    name, tmp_path, monkeypatch
):
    snapshot, policy = random_snapshot(3, sizes=(90, 60, 60), precision=2), parse_policy(name)
    trial = Sampler(snapshot, 0).trial(0)
    recorder = SimulatedBoard(trial, Plain())
    endings = decode_between((0, 1), recorder, [2, 4, 8, 16, 32], trial.coins())
    ((probes, _),) = [batch for batch in recorder.entered if len(batch[1])]
    routes = [
        *map(probes.__getitem__, range(len(probes))),
        *(end.route for end in endings),
        Single(0),
    ]
    sides = [trial.reused, *([trial.items("fresh", 90)] if policy.fresh_items else [])]

    def table(side, columns):
        labels = as_frame(snapshot).iloc[side.positions, :3].reset_index(drop=True)
        if side is not trial.reused:
            labels["item"] = [f"fresh{number}" for number in range(len(side))]
        return labels.assign(**columns)

    def routed(side, route):
        chosen = route.choose(side.prompts)
        return table(side, {"score": snapshot.scores[chosen, side.positions]})

    existing = [
        table(side, dict(zip(snapshot.models, snapshot.scores[:, side.positions], strict=True)))
        for side in sides
    ]
    guarded = next(iter(existing[1:]), None)
    monkeypatch.setattr(  # The simulator's coins stand in for the secret ones.
        "false_progress.board.state.SecretCoins",
        lambda key, _, purpose: trial.coins(purpose.partition("/")[0]),
    )
    season = Season.start(tmp_path / "b", existing[0], policy=name, guarded=guarded, precision=2)
    simulated, leads = SimulatedBoard(trial, policy), []
    for number, route in enumerate(routes):
        scores, *guarded = (routed(side, route) for side in sides)
        who = {"team": "t", "name": "n", "id": number}
        live = season.submit(scores, guarded=next(iter(guarded), None), **who)
        (released,), (told,), (lead,), _ = simulated.submit(route)
        assert live["leads"] == lead
        assert live["champion"]["score"] == pytest.approx(simulated.state.shown)
        assert live["overall"] == (None if policy.leader_only and not lead else pytest.approx(told))
        if live["scores"]:
            np.testing.assert_allclose(list(live["scores"].values()), released)
        leads.append(lead)
    assert any(leads) or policy.ranked != "open"
