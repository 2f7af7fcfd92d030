"""GEPA's results, as files and as objects."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from false_progress import InputError, audit

SOLVED = [10, 12, 11, 13, 9, 12, 14, 8, 10, 11, 30, 30]
SCORES = [{item: float(item < count) for item in range(40)} for count in SOLVED]


def saved(tmp_path, content, name="run.json"):
    (tmp_path / name).write_text(json.dumps(content))
    return tmp_path / name


def test_every_form_gives_the_candidates_in_order(tmp_path):
    prompts = [{"system": "A long prompt. " * 1000}] * len(SCORES)
    as_lists = [list(scores.values()) for scores in SCORES]
    with_feedback = [{item: SimpleNamespace(score=s) for item, s in one.items()} for one in SCORES]
    program = SimpleNamespace(named_predictors=list)
    program.detailed_results = SimpleNamespace(val_subscores=with_feedback)
    for form in (
        saved(tmp_path, {"candidates": prompts, "val_subscores": SCORES}),
        saved(tmp_path, {"val_subscores": as_lists}, "first schema.json"),
        saved(tmp_path, [{"val_subscores": one} for one in SCORES], "list.json"),
        {"val_subscores": [list(np.array(one, bool)) for one in as_lists]},
        SimpleNamespace(val_subscores=SCORES),
        program,
    ):
        result = audit(form)
        luck = result.to_dict()["luck"]
        assert (luck["baseline"], luck["winner"]) == ("candidate 0", "candidate 10")
        assert luck["gain_pp"] == 50
        assert list(result.records["model"]) == [f"candidate {n}" for n in (0, 1, 3, 6, 10)]


def test_a_candidate_that_lacks_items_needs_a_rule():
    run = {"val_subscores": [*SCORES[:2], {0: 1.0, 1: 1.0}, SCORES[-1]]}
    with pytest.raises(InputError, match="missing"):
        audit(run)
    assert list(audit(run, missing="drop-models").records["earlier_entries"]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (SimpleNamespace(named_predictors=list), "track_stats=True"),
        ({"val_subscores": []}, "no list of val_subscores"),
        ({"val_subscores": [[1, 0], 0.5]}, "candidate 1 has no map or list"),
        ({"val_subscores": [[1, 0], ["yes", 0]]}, "'candidate 1': the score 'yes' is no number"),
        ({"val_subscores": [[1, 0], [7, 0]]}, "'candidate 1': the score 7 is outside"),
        ({"val_subscores": [[1, 10**400]]}, "'candidate 0': the score inf is outside"),
        ({"val_subscores": [[], []]}, "no item with a score"),
        ({"val_subscores": [[1, 0]]}, "only one model"),
    ],
)
def test_a_bad_result_names_its_cause(result, cause):
    with pytest.raises(InputError, match=cause):
        audit(result)


def test_two_runs_are_not_mixed(tmp_path):
    files = [saved(tmp_path, {"val_subscores": SCORES}, f"{name}.json") for name in "ab"]
    with pytest.raises(InputError, match="two runs of GEPA"):
        audit(files)


def test_a_real_run(shared):
    entries = audit(shared / "development" / "gepa_arc_candidates.json").entries
    assert (len(entries), entries["score_pp"][0]) == (10, pytest.approx(93.5))
