"""Measure how fast a leaderboard's feedback leaks its test set.

The names in `__init__.pyi` are the public interface; every submodule but `example` is private.
Each is imported on first use, so that `--help` and the attacker's side load only what they need.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
