"""A downloaded pickle may hold plain arrays, and runs no code."""

import collections
import fractions
import pickle
import re

import numpy as np
import pytest

from support.commands import refusal


@pytest.fixture
def refusal_of(server, tmp_path):
    def load(content):
        server.publish("openllm_v2", {"scores.pickle": pickle.dumps(content, protocol=5)})
        return refusal("audit", "--benchmark", "openllm_v2", "--output", tmp_path / "out")

    return load


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return type(self.path).mkdir, (self.path,)


@pytest.mark.parametrize(
    "value",
    [collections.OrderedDict(), fractions.Fraction(1, 2), np.load, np.array([None]), print],
    ids=["container", "class", "numpy function", "object array", "builtin"],
)
def test_unpickler_refuses_all_but_plain_arrays(value, refusal_of):
    message = refusal_of({"scores": np.ones(2), "other": value})
    assert re.search("openllm_v2 from scores.pickle: the pickle asks for .* refused", message)


def test_unpickler_runs_nothing_that_it_refuses(refusal_of, tmp_path):
    assert re.search("pathlib.*mkdir", refusal_of(MakesFolder(tmp_path / "made")))
    assert not (tmp_path / "made").exists()
