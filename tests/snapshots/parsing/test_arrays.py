import collections
import fractions
import pickle

import numpy as np
import pytest

from false_progress.readers.snapshots.parsing.arrays import joblib_matrix, unpickle_arrays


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
def test_unpickler_refuses_all_but_plain_arrays(value, tmp_path):
    path = tmp_path / "data.pickle"
    path.write_bytes(pickle.dumps({"scores": np.ones(2), "other": value}, protocol=5))
    with pytest.raises(pickle.UnpicklingError, match="refused"):
        unpickle_arrays(path)


def test_unpickler_runs_nothing_that_it_refuses(tmp_path):
    path = tmp_path / "data.pickle"
    path.write_bytes(pickle.dumps(MakesFolder(tmp_path / "made")))
    with pytest.raises(pickle.UnpicklingError, match=r"pathlib.*mkdir"):
        unpickle_arrays(path)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("values", [5, 7])
def test_matrix_of_another_size_is_refused(values, tmp_path):
    path = tmp_path / "scores.jbl"
    path.write_bytes(bytes(240 + 8 * values) + b".")
    with pytest.raises(ValueError, match=r"scores\.jbl has .* 2 × 3 scores take 289"):
        joblib_matrix(path, 2, 3)
