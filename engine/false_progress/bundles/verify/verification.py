"""Verify one bundle in the modes asked for, and say what that did and did not establish."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from false_progress.bundles.load import MANIFEST, Bundle, load_bundle
from false_progress.bundles.provenance import code_sha256
from false_progress.bundles.verify import inputs, older, rerun
from false_progress.bundles.verify.recompute import Recomputed
from false_progress.errors import CheckError, FalseProgressError, InputError
from false_progress.readers.snapshots.catalog import CATALOG

_INPUTS = "That the records follow from the input files. Add --inputs."
_SIMULATION = (
    "That the recorded scores of routers and defended boards, and the settings in the tuning "
    "files, are what the attacks give. Checking them against each other misses a change that moves "
    "no summary, or one carried through to the summaries. Run `reproduce`, then `verify --run`."
)


@dataclass
class Verification:
    path: Path
    passed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """What was left out for this bundle in particular."""
    failures: list[FalseProgressError] = field(default_factory=list)
    checked: Recomputed | None = None
    """Present once the records and tables have passed."""
    inputs_checked: bool = False
    confirmed: set[str] = field(default_factory=set)
    """The studies that a rerun has matched in full."""

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Note a failure, so that checks which do not depend on this one still run."""
        try:
            yield
        except FalseProgressError as failure:
            self.failures.append(failure)

    def limits(self) -> list[str]:
        """What the modes that were run cannot establish."""
        if self.checked is None:
            return []
        simulated = set(self.checked.studies) - self.confirmed - {"development"}
        applies = {_INPUTS: not self.inputs_checked, _SIMULATION: simulated}
        return [limit for limit, holds in applies.items() if holds]


def verify(
    path: Path, *, with_inputs: bool = False, allow_code_changes: bool = False
) -> Verification:
    result = Verification(path)
    with result.attempt():
        bundle = load_bundle(path)
        result.passed.append(f"hashes of {len(bundle.manifest['files'])} files")
        with result.attempt():
            _check_code(result, bundle, allow_code_changes)
        checked = Recomputed(bundle)
        recomputed = [*checked.tables, *inputs.check_walkthrough(checked)]
        _account_for_files(result, checked, recomputed)
        result.checked = checked
        _describe(result, checked, recomputed)
        if with_inputs:
            result.passed.append(inputs.check(checked))
            result.inputs_checked = True
    return result


def compare(run: Verification, originals: Sequence[Verification]) -> None:
    """Compare a rerun with each bundle of its benchmark. Finding none is a failure."""
    if run.checked is None:
        return
    name = run.checked.source.name
    matches = [(v, v.checked) for v in originals if v.checked and v.checked.source.name == name]
    if not matches:
        run.failures.append(InputError(f"Nothing was compared: no sound bundle is of {name}."))
    for original, checked in matches:
        with run.attempt():
            agreed, omitted, confirmed = rerun.compare(run.checked, checked)
            run.passed.append(agreed)
            run.skipped += omitted
            run.confirmed.update(confirmed)
            original.confirmed.update(confirmed)


def _account_for_files(result: Verification, checked: Recomputed, recomputed: list[str]) -> None:
    listed, retired = checked.source.manifest["files"], older.retired_files(checked.source)
    for file in sorted(listed.keys() ^ {*checked.records, *recomputed, *retired}):
        if file in listed:
            raise CheckError(f"The manifest lists {file}, which none of its studies writes.")
        raise CheckError(f"The manifest should list {file}.")
    present = {entry.name for entry in result.path.iterdir() if not entry.name.startswith(".")}
    unlisted = sorted(present - {MANIFEST, *listed})
    if unlisted:
        result.skipped.append(f"not in the manifest, so not read: {', '.join(unlisted)}")
    if retired:
        named = ", ".join(file + older.ROWS_BEHIND.get(file, "") for file in retired)
        result.skipped.append(f"retired, so checked only by hash: {named}")


def _check_code(result: Verification, bundle: Bundle, allow_changes: bool) -> None:
    if bundle.manifest["code_sha256"] == code_sha256():
        result.passed.append("hash of the code that computes results")
    elif allow_changes:
        result.skipped.append("the code hash differs; waived by --allow-code-changes")
    else:
        raise CheckError(
            "The code that computes results has changed since this bundle was written. Reproduce "
            "it, or pass --allow-code-changes to waive this one check."
        )


def _describe(result: Verification, checked: Recomputed, recomputed: list[str]) -> None:
    if checked.is_development or checked.source.name in CATALOG:
        result.passed.append("input hashes and any rules are the pinned ones")
    else:
        result.skipped.append(
            f"input hashes and rules: {checked.source.name} is not in the catalogue"
        )
    if not checked.is_development:
        result.passed.append(
            f"records of {', '.join([*checked.studies, 'health'])} are complete for "
            f"{checked.setup.trials:,} trials; selection and ranks recomputed"
        )
    result.passed.append(f"every row recomputed: {', '.join(recomputed)}")
