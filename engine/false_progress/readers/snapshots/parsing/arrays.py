"""Take arrays out of pickle-based files without running code that the files name."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from false_progress.core.arithmetic import Floats

_JOBLIB_HEADER_BYTES = 240
_PICKLE_END = b"."
_ADMITTED = {("numpy", "dtype"), ("numpy._core.numeric", "_frombuffer")}


def joblib_matrix(path: Path, rows: int, columns: int) -> Floats:
    """The one column-major float64 matrix in a joblib file, read as plain bytes."""
    content = path.read_bytes()
    size = _JOBLIB_HEADER_BYTES + 8 * rows * columns + len(_PICKLE_END)
    if len(content) != size:
        raise ValueError(
            f"{path.name} has {len(content):,} bytes, but {rows} × {columns} scores take {size:,}"
        )
    values = np.frombuffer(content, "<f8", rows * columns, _JOBLIB_HEADER_BYTES)
    return values.reshape((rows, columns), order="F")


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ADMITTED:
            raise pickle.UnpicklingError(f"the pickle asks for {module}.{name}, which is refused")
        return super().find_class(module, name)


def unpickle_arrays(path: Path) -> Any:
    """Load a pickle that holds nothing but NumPy arrays and built-in containers."""
    with path.open("rb") as file:
        return _ArrayUnpickler(file).load()
