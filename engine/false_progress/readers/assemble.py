"""From what a reader found to a snapshot: the steps that every format shares."""

from false_progress.errors import InputError
from false_progress.files import sha256
from false_progress.leaderboard.snapshot import Snapshot
from false_progress.limits import check_size
from false_progress.readers.claims import check_claims, check_final
from false_progress.readers.found import Found, Scale
from false_progress.readers.item_list import keep_listed, listed_ids
from false_progress.readers.journal import Journal
from false_progress.readers.matrix import gather
from false_progress.readers.missing import complete
from false_progress.readers.names import printable
from false_progress.readers.options import ReadOptions
from false_progress.readers.pooling import pool_small_tasks
from false_progress.readers.reading import Reading, rule_choices


def assemble(
    found: Found, options: ReadOptions, journal: Journal, *, name: str, format: str, source: str
) -> Reading:
    """`name` is the snapshot's; `source` is what error messages call the input."""
    scale, rules = Scale.of(options), options.rules(found.weighting or "items")
    ids = listed_ids(options, journal)
    try:
        if not any(part.values.size for part in found.parts):
            raise InputError("There are no item scores in it.")
        zero = (options.missing or found.unscored) == "zero"
        matrix = gather(found.parts, scale, journal, unscored_is_zero=zero)
        if ids is not None:
            matrix = keep_listed(matrix, ids, journal)
        matrix = complete(matrix, found, options.missing, journal)
        items = pool_small_tasks(matrix.items, rules, journal)
        check_size(len(matrix.models), len(items), items["task"].nunique())
    except InputError as error:  # An earlier warning, of a bad file say, is often the cause.
        raise InputError(
            " Warning: ".join([f"{source}: {error}", *journal.warnings[:3]])
        ) from error
    if format != "table":
        check_claims(found.claims, scale, journal)
    if found.claims:
        check_final(found.claims, matrix, found.weighting or "items", scale, journal)
    snapshot = Snapshot.build(
        name,
        models=matrix.models,
        items=items["item"].tolist(),
        tasks=items["task"].tolist(),
        categories=items["category"].tolist(),
        keys=items["key"].tolist(),
        scores=matrix.scores,
        rules=rules,
    )
    journal.count("items that repeat a prompt, kept with it", int(items["key"].duplicated().sum()))
    if options.score_range or options.lower_is_better:
        worst, best = (scale.high, scale.low) if scale.lower_is_better else (scale.low, scale.high)
        journal.choose("score range", f"{worst:g} counts as 0% and {best:g} as 100%")
    if scale.high > 2 and all(not (part.values > 1).any() for part in found.parts):
        journal.warn(f"--score-range goes up to {scale.high:g}, but no score is above 1.")
    choices = journal.choices | rule_choices(rules)
    why = "the format's own" if found.weighting else "the default"
    choices["weighting"] += f" ({'--weighting' if options.weighting else why})"
    return Reading(
        snapshot=snapshot,
        format=format,
        choices=choices,
        counts=dict(journal.counts),
        warnings=tuple(journal.warnings),
        notes=tuple(journal.notes),
        inputs={printable(str(path)): sha256(path) for path in sorted(journal.used)},
        _source=source,
    )
