import os
from functools import partial

import pytest

from false_progress.pages.background import in_background


def test_the_call_runs_in_another_process():
    with in_background(os.getpid) as result:
        assert result() != os.getpid()


def test_what_the_call_prints_does_not_spoil_its_result():
    with in_background(partial(print, "noise")) as result:
        assert result() is None


def test_a_failure_is_raised_here():
    with in_background(partial(int, "twelve")) as result, pytest.raises(ValueError, match="twelve"):
        result()
