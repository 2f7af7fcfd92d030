"""Compare a rerun with a bundle. Both have been verified, so their tables follow their records."""

from collections.abc import Sequence
from dataclasses import asdict

from false_progress.bundles.verify import older
from false_progress.bundles.verify.records import compare_value
from false_progress.bundles.verify.verification import Say, Verified
from false_progress.errors import InputError
from false_progress.studies import boards, designs

_FILES_OF_POLICIES = {
    "defence": boards.SPLIT_FILES,
    "full_size": boards.FULL_SIZE_FILES,
    "designs": (*designs.FILES, designs.PRICES),
}


def compare(rerun: Verified, originals: Sequence[Verified], say: Say) -> None:
    """With each bundle of its benchmark. Finding none is a failure."""
    matches = [original for original in originals if original.name == rerun.name]
    if not matches:
        raise InputError(f"Nothing was compared: no sound bundle is of {rerun.name}.")
    for original in matches:
        _compare(rerun, original, say)


def _compare(rerun: Verified, original: Verified, say: Say) -> None:
    basis = str(original.bundle.path)
    if rerun.bundle.path.samefile(basis):
        raise InputError("Nothing was compared: the rerun and the bundle are the same folder.")
    for holder, one, other in (("rerun", rerun, original), ("bundle", original, rerun)):
        if alone := [study for study in one.studies if study not in other.studies]:
            say("skipped", f"studies only in the {holder} were not compared: {', '.join(alone)}")
    studies = [study for study in rerun.studies if study in original.studies]
    files = [file for file in rerun.records if file in original.records]
    if older.is_older(rerun.bundle) != older.is_older(original.bundle):
        for study in [study for study in studies if study in _FILES_OF_POLICIES]:
            say("skipped", f"{study} was not compared: its attacks changed with format 3")
            files = [file for file in files if file not in _FILES_OF_POLICIES[study]]
            studies.remove(study)
    if not studies:
        raise InputError(
            f"Nothing was compared: the rerun holds {', '.join(rerun.studies)}, and {basis} has no "
            "such study in the same form."
        )
    fewer = None if rerun.is_development else _fewer_trials(rerun, original)
    for file in files:
        own, theirs = rerun.records[file], original.records[file]
        # Pilot trials choose each attack's tactics, and a check of the attacks each design's size.
        if fewer and ("attack" in own.keys or file in _FILES_OF_POLICIES["designs"]):
            say("skipped", f"{file} was not compared: it depends on the number of trials")
            continue
        for key in {"trial", "set"} & set(own.keys):  # These grow with the number of trials.
            last = min(own[key].max(), theirs[key].max())
            own, theirs = own.only(own[key] <= last), theirs.only(theirs[key] <= last)
        own.equal(theirs.table, basis)
    scope = f"raw results of the first {fewer:,} trials" if fewer else "raw results and tables"
    say("ok", f"agrees with {basis} to 1e-9 in {', '.join(studies)}: {scope}")
    if fewer:
        say("skipped", "the tables were not compared: the numbers of trials differ")


def _fewer_trials(rerun: Verified, original: Verified) -> int | None:
    """If the numbers of trials differ, the smaller. All else must make them one experiment."""
    ours, theirs, basis = rerun.setup, original.setup, str(original.bundle.path)
    if ours.seed != theirs.seed:
        raise InputError(
            f"Nothing was compared: the rerun has seed {ours.seed}, and {basis} has another, so "
            f"their trials differ. Rerun with --seed {theirs.seed}."
        )
    compare_value("The rerun's manifest.json", _facts(rerun), _facts(original), basis)
    return None if ours.trials == theirs.trials else min(ours.trials, theirs.trials)


def _facts(one: Verified) -> dict[str, object]:
    # The digest covers the scale and the pooling, which older manifests do not give.
    rules = asdict(one.setup.rules) | dict.fromkeys(("score_range", "lower_is_better", "pooled"))
    snapshot = one.manifest["snapshot"] | {"rules": rules, "models": list(one.setup.models)}
    return {
        "inputs": one.manifest["inputs"],
        "snapshot": snapshot,
        "resamples": one.setup.resamples,
    }
