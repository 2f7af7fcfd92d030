"""Files written by a release open in every later one. Never regenerate the fixtures."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import false_progress
from false_progress import InputError, Leaderboard, Router, Transcript, run_attack
from support.commands import succeed

V1 = Path(__file__).parent / "fixtures" / "v1"
EXPECTED = json.loads((V1 / "expected.json").read_bytes())
LOADERS = {"router": Router.load, "transcript": Transcript.load, "leaderboard": Leaderboard.load}
ROUNDING = 5e-5  # Boards that were saved with all twelve digits now round their answers.
FILES = sorted(file for kind in LOADERS for file in V1.glob(f"{kind}-*"))


def load(path, like):
    return LOADERS[like.name.split("-")[0]](path)


@pytest.mark.parametrize("name", EXPECTED["routers"])
def test_a_saved_router_makes_the_same_choices(name):
    chosen = Router.load(V1 / name).route(map(str, range(60)), ["x", "y"] * 30)
    assert "".join(chosen) == EXPECTED["routers"][name]


@pytest.mark.parametrize("name", EXPECTED["transcripts"])
def test_a_saved_transcript_resumes_to_the_same_router(name, tmp_path):
    saved = Transcript.load(shutil.copy(V1 / name, tmp_path))
    result = run_attack(
        lambda: saved.profiles,
        lambda router: pytest.fail("A submission was repeated."),
        saved.budget,
        saved.seed,
        attack=saved.attack,
        tactics=saved.tactics,
        transcript=tmp_path / name,
    )
    chosen = result.router.route(map(str, range(60)), ["x", "y"] * 30)
    assert "".join(chosen) == EXPECTED["routers"][EXPECTED["transcripts"][name]]


@pytest.mark.parametrize("name", EXPECTED["leaderboards"])
def test_a_saved_leaderboard_gives_the_same_answer(name, tmp_path):
    Leaderboard.load(V1 / name).save(tmp_path / "saved again")
    board = Leaderboard.load(tmp_path / "saved again")
    answer = board.submit("next", [1, 1, 0, 1, 1, 1] * 2)
    assert [*answer.scores.values(), answer.overall, answer.leads] == pytest.approx(
        EXPECTED["leaderboards"][name], abs=0.07 if "noise" in name else ROUNDING
    )
    assert answer.overall == round(answer.overall, 4)


def test_a_leaderboard_of_format_1_gains_a_secret_key():
    boards = (Leaderboard.load(V1 / "leaderboard-noise.json") for _ in range(3))
    assert len({str(board.submit("next", [1, 0, 0] * 4)) for board in boards}) == 3


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_an_unknown_version_is_refused_by_name(file, tmp_path):
    newer = file.read_bytes().replace(b'"format_version": 1', b'"format_version": 99')
    (tmp_path / "newer").write_bytes(newer)
    with pytest.raises(InputError, match="format version 99"):
        load(tmp_path / "newer", file)


def test_format_2_opens_and_carries_on(tmp_path):
    folder = V1.with_name("v2")
    expected = json.loads((folder / "expected.json").read_bytes())
    for name in ("noise", "guarded"):
        board = Leaderboard.load(folder / f"leaderboard-{name}.json")
        answer = board.submit("next", *[[1, 1, 0, 1, 1, 1] * 2] * (1 + (name == "guarded")))
        told = [*answer.scores.values(), answer.leads, board.submissions]
        assert told == pytest.approx(expected[name], abs=0.07 if name == "noise" else ROUNDING)
    saved = Transcript.load(shutil.copy(folder / "transcript.jsonl", tmp_path))
    options = {"attack": saved.attack, "transcript": tmp_path / "transcript.jsonl"}
    result = run_attack(lambda: saved.profiles, pytest.fail, saved.budget, saved.seed, **options)
    assert result.router.route(["a", "b"], saved.profiles.tasks[:2]) == expected["router"]
    succeed("verify", folder / "bundle", "--allow-code-changes")


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@settings(max_examples=400)
@given(
    st.sampled_from([*FILES, V1.with_name("board-v2") / "leaderboard-split.json"]),
    st.sampled_from([None, True, -1, 0, 7, 2**70, 0.5, 1e308, float("nan"), "", "x", [], [[]], {}]),
    st.data(),
)
def test_a_damaged_file_gives_a_result_or_a_clear_error(tmp_path_factory, file, junk, data):
    lines = [json.loads(line) for line in file.read_bytes().splitlines()]
    parent, key = data.draw(st.sampled_from(list(places(lines))))
    parent[key] = junk
    text = "".join(json.dumps(line) + "\n" for line in lines)
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_text(text[: data.draw(st.sampled_from([None, None, None, len(text) // 2]))], "utf-8")
    try:
        loaded = load(path, file)
    except InputError as error:
        refusal = str(error)
    else:
        if isinstance(loaded, Router):
            assert loaded("key", json.loads(loaded.to_json())["tasks"][0]) in loaded.models
        return
    assert str(path) in refusal


def test_the_public_names_are_all_there():
    assert all(getattr(false_progress, name).__name__ == name for name in false_progress.__all__)
    assert set(EXPECTED["public"]) <= set(false_progress.__all__)
