"""The main study, and the policy study, whose records have the same columns."""

from itertools import combinations

from false_progress.errors import CheckError
from false_progress.verify import contest
from false_progress.verify.audit import Audit, Condition
from false_progress.verify.contest import Contest
from false_progress.verify.genuine import Genuine
from false_progress.verify.manifest import LEVELS
from false_progress.verify.records import Records, labels_of, require_columns, to_grid

_KEYS = ("trial", "endpoints", "policy", "submissions")


def _contest(audit: Audit, genuine: Genuine, study: str, records: Records) -> Contest:
    protocol, rule, level = audit.protocol, records.fixed["endpoints"], records.fixed["policy"]
    one_task_each = level == "category" and protocol.categories == protocol.tasks
    one = Contest(
        records, genuine, rule, level, protocol.ranking, "task" if one_task_each else level
    )
    one.check()
    audit.summarise(Condition(study, "none", level, rule), [0], one.baseline())
    audit.summarise(Condition(study, "task_linear", level, rule), protocol.budgets, one.metrics())
    return one


def check_main(audit: Audit, genuine: Genuine) -> list[Contest]:
    protocol, level = audit.protocol, audit.protocol.feedback
    records = audit.read(
        "main.parquet",
        {"endpoints": protocol.endpoints, "policy": [level], "submissions": protocol.budgets},
        contest.columns(audit, level, protocol.ranking),
    )
    return [
        _contest(audit, genuine, "main", records.at(endpoints=rule, policy=level))
        for rule in protocol.endpoints
    ]


def check_policy(audit: Audit, genuine: Genuine) -> list[Contest]:
    protocol, file = audit.protocol, "policy.parquet"
    table = audit.bundle.table(file)
    require_columns(file, table, [*_KEYS, *contest.columns(audit, "task", protocol.ranking)])
    if set(labels_of(file, table, "policy")) != set(LEVELS):
        raise CheckError(f"{file} should hold exactly the policies {', '.join(LEVELS)}.")
    contests = []
    for level in LEVELS:  # Read apart, since their standings differ in length.
        labels = range(protocol.trials), ["ranked5"], [level], protocol.budgets
        records = audit.records[f"{file}, {level}"] = to_grid(
            f"{file}, {level} feedback",
            table[table["policy"] == level],
            dict(zip(_KEYS, labels, strict=True)),
            contest.columns(audit, level, protocol.ranking),
        )
        records = records.at(endpoints="ranked5", policy=level)
        contests.append(_contest(audit, genuine, "policy", records))
    for first, second in combinations(contests, 2):
        own, others = first.metrics(), second.metrics()
        audit.summarise(
            Condition("policy", "task_linear", f"{first.level}-{second.level}", "ranked5"),
            protocol.budgets,
            {name: own[name] - others[name] for name in contest.HARMS},
        )
    return contests
