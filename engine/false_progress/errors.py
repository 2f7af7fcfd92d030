"""The failures that users are meant to read. The command line prints them without a traceback."""


class FalseProgressError(Exception):
    """An expected failure, whose message names its cause."""

    exit_code = 2


class InputError(FalseProgressError, ValueError):
    """Bad input or usage."""


class CheckError(FalseProgressError):
    """A check ran and failed: a hash, a recomputed figure, a link or a tolerance."""

    exit_code = 1


class CapReachedError(CheckError):
    """A season takes no more submissions: a cap is reached, or it is closed."""
