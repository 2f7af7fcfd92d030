"""Compare a rerun with a bundle. Both have been recomputed, so both are complete."""

from dataclasses import asdict, replace
from typing import NamedTuple

from false_progress.bundles.load import MANIFEST
from false_progress.bundles.verify import older
from false_progress.bundles.verify.recompute import Recomputed
from false_progress.bundles.verify.records import Records, compare_value
from false_progress.errors import InputError
from false_progress.studies import boards, designs

_COUNTED = ("trial", "set")
"""The keys whose range grows with the number of trials."""
_FILES_OF_POLICIES = {
    "defence": boards.SPLIT_FILES,
    "full_size": boards.FULL_SIZE_FILES,
    "designs": (*designs.FILES, designs.PRICES),
}


class Comparison(NamedTuple):
    agreed: str
    omitted: list[str]
    confirmed: list[str]
    """The studies that were compared in full."""


def compare(rerun: Recomputed, original: Recomputed) -> Comparison:
    basis = str(original.source.path)
    studies = [study for study in rerun.studies if study in original.studies]
    files, omitted = [file for file in rerun.records if file in original.records], []
    if older.is_older(rerun.source) != older.is_older(original.source):
        for study in [study for study in studies if study in _FILES_OF_POLICIES]:
            omitted.append(f"{study} was not compared: its attacks changed with format 3")
            files = [file for file in files if file not in _FILES_OF_POLICIES[study]]
            studies.remove(study)
    _require_one_experiment(rerun, original, studies)
    trials = [0 if one.is_development else one.setup.trials for one in (rerun, original)]
    for file in files:
        records = rerun.records[file]
        # Pilot trials choose each attack's tactics, and a check of the attacks each design's size.
        follows_pilots = "attack" in records.keys or file in _FILES_OF_POLICIES["designs"]
        if trials[0] != trials[1] and follows_pilots:
            omitted.append(f"{file} was not compared: it depends on the number of trials")
        else:
            _compare_shared_trials(records, original.records[file], basis)
    for holder, one, other in (("rerun", rerun, original), ("bundle", original, rerun)):
        if alone := [study for study in one.studies if study not in other.studies]:
            omitted.append(f"studies only in the {holder} were not compared: {', '.join(alone)}")
    agreed = f"agrees with {basis} to 1e-9 in {', '.join(studies)}"
    if trials[0] == trials[1]:  # Each bundle's tables follow from its records.
        return Comparison(f"{agreed}: records, summaries and tables", omitted, studies)
    omitted.append("summaries and tables were not compared: the numbers of trials differ")
    return Comparison(f"{agreed}: records of the first {min(trials):,} trials", omitted, [])


def _require_one_experiment(rerun: Recomputed, original: Recomputed, studies: list[str]) -> None:
    path = original.source.path
    if rerun.source.path.samefile(path):
        raise InputError("Nothing was compared: the rerun and the bundle are the same folder.")
    if not studies:
        raise InputError(
            f"Nothing was compared: the rerun holds {', '.join(rerun.studies)}, and {path} has no "
            "such study in the same form."
        )
    if rerun.is_development:
        return
    if rerun.setup.seed != original.setup.seed:
        raise InputError(
            f"Nothing was compared: the rerun has seed {rerun.setup.seed}, and {path} has "
            f"another, so their trials differ. Rerun with --seed {original.setup.seed}."
        )
    compare_value(f"The rerun's {MANIFEST}", _facts(rerun), _facts(original), str(path))


def _facts(bundle: Recomputed) -> dict[str, object]:
    manifest, setup = bundle.source.manifest, bundle.setup
    # The digest covers the scale and the pooling, which older manifests do not give.
    rules = replace(setup.rules, score_range=None, lower_is_better=False, pooled={})
    return {
        "inputs": manifest["inputs"],
        "snapshot": manifest["snapshot"] | {"rules": asdict(rules), "models": list(setup.models)},
        "resamples": setup.resamples,
    }


def _compare_shared_trials(own: Records, other: Records, basis: str) -> None:
    for key in set(_COUNTED) & set(own.keys):
        last = min(own[key].max(), other[key].max())
        own, other = own.only(own[key] <= last), other.only(other[key] <= last)
    own.equal(other.table, basis)
