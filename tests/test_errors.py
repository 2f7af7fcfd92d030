"""One message, worded for the command line, for Python and for a live board."""

import pickle

import pytest

from false_progress import InputError, Season, stress_test
from support.commands import refusal
from support.generated import random_scores

SCORES = random_scores()
OUTLIER = SCORES.assign(model0=[1.8375, *SCORES["model0"][1:]])


@pytest.mark.parametrize(
    ("scores", "flag", "keyword"),
    [
        (OUTLIER, "--clip", "clip=True"),
        (SCORES.replace(1, 100), "--score-range 0 100", "score_range=(0, 100)"),
        (SCORES.assign(model0=[None, *SCORES["model0"][1:]]), "--missing zero", 'missing="zero"'),
        (
            SCORES.assign(**{"a": SCORES.index * 2, "b c": SCORES.index * 3}),
            "--ignore-column a --ignore-column 'b c'",
            'ignore_columns=["a", "b c"]',
        ),
    ],
)
def test_an_option_is_a_flag_or_a_keyword(scores, flag, keyword, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores.to_csv("scores.csv", index=False)
    assert f"false-progress read scores.csv {flag}\n" in refusal("read", "scores.csv")
    with pytest.raises(InputError) as caught:
        stress_test("scores.csv")
    error = pickle.loads(pickle.dumps(caught.value))  # As it comes from a worker
    assert flag in error.message
    assert keyword in str(error)
    assert "--" not in str(error)


def test_an_option_with_no_value_is_a_keyword_too():
    with pytest.raises(InputError, match="heldout_share="):
        stress_test(SCORES, size=9, heldout_share=0.5)


def test_a_score_that_a_report_quotes_is_withheld_by_a_board(tmp_path):
    with pytest.raises(InputError, match=r"the score 1\.8375 is outside"):
        stress_test(OUTLIER)
    season = Season.start(tmp_path / "board", SCORES, policy="task")
    with pytest.raises(InputError, match=r"the score \(withheld\) is outside") as caught:
        season.submit(OUTLIER.set_index("item")["model0"], team="t", name="n", id=1)
    assert "8375" not in str(caught.value) + caught.value.message


def test_a_path_that_looks_like_an_option_is_not_reworded():
    with pytest.raises(InputError, match=r"^x/--models/y\.csv: there is no such file"):
        stress_test("x/--models/y.csv")
    assert "x/--models/y.csv: there is no such file" in refusal("read", "x/--models/y.csv")
