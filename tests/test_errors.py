"""One message, worded for the command line, for Python and for a live board."""

import pickle

import pytest

from false_progress import InputError, stress_test
from false_progress.cli import main
from false_progress.errors import Option, Private


@pytest.mark.parametrize(
    ("option", "flag", "keyword"),
    [
        (Option("sheet"), "--sheet", "sheet="),
        (Option("quick", True), "--quick", "quick=True"),
        (Option("item_column", "Q no"), "--item-column 'Q no'", 'item_column="Q no"'),
        (Option("score_range", (0, 100)), "--score-range 0 100", "score_range=(0, 100)"),
        (
            Option("ignore_columns", ["a", "b"]),
            "--ignore-column a --ignore-column b",
            'ignore_columns=["a", "b"]',
        ),
    ],
)
def test_an_option_is_a_flag_or_a_keyword(option, flag, keyword):
    error = pickle.loads(pickle.dumps(InputError("Add ", option, ".")))
    assert error.message == f"Add {flag}."
    assert str(error) == f"Add {keyword}."


def test_a_private_value_stays_private_when_its_message_is_quoted():
    inner = InputError("the score ", Private(0.85), " is odd")
    outer = InputError("t.csv: ", inner.message, Private(" Indeed.", instead="."))
    assert str(outer) == "t.csv: the score 0.85 is odd Indeed."
    assert outer.message.public() == "t.csv: the score (withheld) is odd."


def test_a_path_that_looks_like_an_option_is_not_reworded(capsys):
    with pytest.raises(InputError, match=r"^x/--models/y\.csv: there is no such file"):
        stress_test("x/--models/y.csv")
    assert main(["read", "x/--models/y.csv"]) == 2
    assert "x/--models/y.csv: there is no such file" in capsys.readouterr().err
