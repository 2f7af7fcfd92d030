"""Compare a rerun with a bundle. Both have been recomputed, so both are complete."""

from false_progress.errors import CheckError, InputError
from false_progress.verify import documents, tables
from false_progress.verify.audit import Audit
from false_progress.verify.records import Records
from false_progress.verify.studies import defence

_PARTS = {"defence": ("defence", "forecast")}
"""The names under which a study appears in `summary.csv`, where it has several."""
_COUNTED = ("trial", "set")
"""The keys whose range grows with the number of trials."""


def compare(rerun: Audit, original: Audit) -> tuple[str, list[str]]:
    """What agreed, and what was not compared."""
    studies = _comparable_studies(rerun, original)
    basis, omitted = str(original.bundle.path), []
    trials = rerun.protocol.trials, original.protocol.trials
    for name, records in rerun.records.items():
        if name in original.records:
            own, other = _shared_rows(records, original.records[name], basis)
            parts = [(own, other)]
            if name == defence.FILE and trials[0] != trials[1]:
                ours, theirs = defence.settings(rerun), defence.settings(original)
                parts = [
                    (own.at(attack=attack, policy=policy), other.at(attack=attack, policy=policy))
                    for attack, policy in ours
                    if ours[attack, policy] == theirs[attack, policy]
                ]
                if retuned := len(ours) - len(parts):
                    omitted.append(
                        f"{retuned} of {len(ours)} pairs of attack and policy were not compared: "
                        "another number of pilot trials chose other settings"
                    )
            for own, other in parts:
                for column in own.columns:
                    own.match(column, other[column], basis)
    if trials[0] == trials[1]:
        _compare_summaries(rerun, original, studies, basis)
        what = "records, summaries and tables"
    else:
        what = f"records of the first {min(trials):,} trials"
        omitted.append(
            f"summaries and tables were not compared: the rerun has {trials[0]:,} trials, "
            f"and the bundle {trials[1]:,}"
        )
    for holder, audit in (("rerun", rerun), ("bundle", original)):
        if alone := [study for study in audit.protocol.studies if study not in studies]:
            omitted.append(f"studies only in the {holder} were not compared: {', '.join(alone)}")
    return f"agrees with {basis} to 1e-9 in {', '.join([*studies, 'health'])}: {what}", omitted


def _comparable_studies(rerun: Audit, original: Audit) -> list[str]:
    ours, theirs, path = rerun.protocol, original.protocol, original.bundle.path
    if rerun.bundle.path.samefile(path):
        raise InputError("Nothing was compared: the rerun and the bundle are the same folder.")
    if ours.seed != theirs.seed:
        raise InputError(
            f"Nothing was compared: the rerun has seed {ours.seed}, and {path} has seed "
            f"{theirs.seed}, so their trials differ. Rerun with --seed {theirs.seed}."
        )
    for part in ("inputs", "snapshot"):
        if rerun.bundle.manifest[part] != original.bundle.manifest[part]:
            raise CheckError(f"The manifests of the rerun and of {path} differ in `{part}`.")
    if ours.resamples != theirs.resamples:
        raise CheckError(f"The manifests of the rerun and of {path} differ in `resamples`.")
    studies = [study for study in ours.studies if study in theirs.studies]
    if not studies:
        raise InputError(
            f"Nothing was compared: the rerun holds {', '.join(ours.studies)}, and {path} holds "
            f"{', '.join(theirs.studies)}."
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


def _compare_summaries(rerun: Audit, original: Audit, studies: list[str], basis: str) -> None:
    parts = ["health", *(part for study in studies for part in _PARTS.get(study, [study]))]
    for file, (own, keys) in rerun.tables.items():
        if file in original.tables:
            other = original.tables[file][0]
            if file == "summary.csv":
                own, other = own[own["study"].isin(parts)], other[other["study"].isin(parts)]
            tables.compare(file, own, other, keys, basis)
    for file, document in rerun.documents.items():
        if file in original.documents:
            documents.compare(file, _facts(document), _facts(original.documents[file]), basis)


def _facts(document: dict[str, object]) -> dict[str, object]:
    """A document without its prose, which a release may reword."""
    return {key: value for key, value in document.items() if key != "rule"}
