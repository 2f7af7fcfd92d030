"""Compare a rerun with a bundle. Both have been recomputed, so both are complete."""

from false_progress.bundles.verify.compare import compare_value
from false_progress.bundles.verify.records import Recomputed, Records
from false_progress.errors import CheckError, InputError

_COUNTED = ("trial", "set")
"""The keys whose range grows with the number of trials."""


def compare(rerun: Recomputed, original: Recomputed) -> tuple[str, list[str]]:
    """What agreed, and what was not compared."""
    studies = _comparable_studies(rerun, original)
    basis, omitted = str(original.source.path), []
    trials = rerun.setup.trials, original.setup.trials
    for name, records in rerun.records.items():
        if name not in original.records:
            continue
        if trials[0] == trials[1] or not _depends_on_pilots(records):
            own, other = _shared_rows(records, original.records[name], basis)
            for column in own.columns:
                own.match(column, other[column], basis)
        else:
            omitted.append(f"{name} was not compared: it depends on the number of pilot trials")
    if trials[0] == trials[1]:  # Each bundle's summaries and tables follow from its records.
        compare_value(
            "models.csv/model", list(rerun.setup.models), list(original.setup.models), basis
        )
        for file in rerun.documents.keys() & original.documents.keys():
            compare_value(
                file, _facts(rerun.documents[file]), _facts(original.documents[file]), basis
            )
        what = "records, summaries and tables"
    else:
        what = f"records of the first {min(trials):,} trials"
        omitted.append(
            f"summaries and tables were not compared: the rerun has {trials[0]:,} trials, "
            f"and the bundle {trials[1]:,}"
        )
    for holder, one in (("rerun", rerun), ("bundle", original)):
        if alone := [study for study in one.studies if study not in studies]:
            omitted.append(f"studies only in the {holder} were not compared: {', '.join(alone)}")
    return f"agrees with {basis} to 1e-9 in {', '.join([*studies, 'health'])}: {what}", omitted


def _comparable_studies(rerun: Recomputed, original: Recomputed) -> list[str]:
    ours, theirs, path = rerun.setup, original.setup, original.source.path
    if rerun.source.path.samefile(path):
        raise InputError("Nothing was compared: the rerun and the bundle are the same folder.")
    if ours.seed != theirs.seed:
        raise InputError(
            f"Nothing was compared: the rerun has seed {ours.seed}, and {path} has seed "
            f"{theirs.seed}, so their trials differ. Rerun with --seed {theirs.seed}."
        )
    for part in ("inputs", "snapshot"):
        if rerun.source.manifest[part] != original.source.manifest[part]:
            raise CheckError(f"The manifests of the rerun and of {path} differ in `{part}`.")
    if ours.resamples != theirs.resamples:
        raise CheckError(f"The manifests of the rerun and of {path} differ in `resamples`.")
    studies = [study for study in rerun.studies if study in original.studies]
    if not studies:
        raise InputError(
            f"Nothing was compared: the rerun holds {', '.join(rerun.studies)}, and {path} holds "
            f"{', '.join(original.studies)}."
        )
    return studies


def _shared_rows(own: Records, other: Records, basis: str) -> tuple[Records, Records]:
    for key, labels in list(own.axes.items()):
        if key in _COUNTED:
            labels = min(labels, other.axes[key], key=len)
        elif odd := sorted(set(labels) ^ set(other.axes[key])):
            raise CheckError(f"{own.file}: only one of the rerun and {basis} has {key} {odd[0]}.")
        own, other = own.only(key, labels), other.only(key, labels)
    return own, other


def _depends_on_pilots(records: Records) -> bool:
    """Pilots choose the attacks' tactics, and where to stop; their number follows the trials'."""
    keys = {key for axis in records.axes for key in axis.split(", ")}
    return "look" in keys or ("attack" in keys and records.axes.get("attack") != ["none"])


def _facts(document: dict[str, object]) -> dict[str, object]:
    """A document without its prose, which a release may reword."""
    return {key: value for key, value in document.items() if key != "rule"}
