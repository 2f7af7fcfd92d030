"""Parts of studies, run on their own."""

from false_progress import Guarded, Ladder, Noise, Plain, Rounding, Sealed, Split, Stair
from false_progress.studies import health, main
from false_progress.studies.metrics import Genuine, of_pair_attacks
from false_progress.studies.study import Setup

POLICIES = (
    *(Plain("task"), Plain("category"), Plain("aggregate")),
    *(Rounding(1), Rounding(2, "aggregate"), Noise(1), Noise(0.5, "aggregate")),
    *(Ladder(1), Split(1), Stair(0.5), Guarded(0.5, 40), Guarded(0.5, 40, "aggregate"), Sealed(40)),
)


def main_study(runner, **choices):
    """The records of the main study with every metric, and its summary."""
    setup = Setup.of(runner, **choices)
    records = health.STUDY.record(runner, setup) | {main.FILE: main.attack_records(runner, setup)}
    return of_pair_attacks(records[main.FILE], Genuine.of(records)), main.summary(records, setup)
