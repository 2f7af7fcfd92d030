import math

import pytest

from false_progress.errors import CheckError
from false_progress.pages import wording
from false_progress.pages.measures import MEASURES


@pytest.mark.parametrize(
    ("value", "text"), [(-0.04, "0.0"), (-0.19, "−0.2"), (1234.56, "1,234.6"), (0, "0.0")]
)
def test_numbers_have_a_true_minus_and_no_negative_zero(value, text):
    assert wording.number(value, 1) == text


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (1e-5, "0.1%"), (0.004, "0.4%"), (0.88, "88%"), (0.99999, "99.9%"), (1, "100%")],
)
def test_a_rate_reads_as_none_or_all_only_when_it_is(share, text):
    assert wording.percent(share) == text


@pytest.mark.parametrize(
    ("count", "total", "text"),
    [
        (6, 6, "all six snapshots"),
        (5, 6, "five of six snapshots"),
        (0, 6, "none of the six snapshots"),
        (2, 2, "both snapshots"),
        (1, 1, "the one snapshot"),
        (0, 1, "no snapshot"),
    ],
)
def test_counts_of_snapshots(count, total, text):
    assert wording.some_of(count, total) == text


def test_a_span_names_its_unit_once_and_collapses_when_its_ends_agree():
    assert wording.span([7.84, -0.19, 2], "pp") == "−0.2 to 7.8\xa0pp"
    assert wording.span([1.01, 1.02], "pp") == "1.0\xa0pp"


@pytest.mark.parametrize("values", [[], [1, math.nan, 2], [math.inf]])
def test_a_missing_number_is_an_error(values):
    with pytest.raises(CheckError):
        wording.span(values)


def test_a_fraction_is_shown_as_a_percentage_with_its_interval():
    assert MEASURES["false_winner"].text(0.88, 0.836, 0.92) == "88.0% (83.6 to 92.0)"
