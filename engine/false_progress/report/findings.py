"""What a maintainer asks for, and what the analysis finds. `report.page` puts it into words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from false_progress.audits.findings import Derived
from false_progress.core.attack.catalog import ATTACKS, Attack
from false_progress.core.policies import Ladder, Plain, Split, Stair
from false_progress.core.step import Policy
from false_progress.errors import InputError, Option
from false_progress.extend.attack import as_attack
from false_progress.extend.policy import as_policy
from false_progress.plumbing import limits
from false_progress.studies.lifespan import Tolerances
from false_progress.studies.matchups import PUBLISHED, Published

FEWEST_PROMPTS = 20
FEWEST_TRIALS = 20
TRIALS_TO_HOLD = 100
"""With fewer, an interval can miss a rare harm, so that a board would seem to hold."""
CANDIDATES = (Plain("category"), Plain("aggregate"), Split(2), Ladder(2), Stair(0.75))
"""The policies on the present items that ever win, from the most informative down."""

Status = Literal["held", "exceeded", "undecided", "too_little_data", "doubtful"]


@dataclass(frozen=True, kw_only=True)
class Request:
    policy: Policy | None = None
    """The present policy; by default the data's own level of feedback."""
    published: Published | None = None
    """By default, what the present policy releases."""
    policies: Sequence[Policy] | None = None
    """The candidates on the same items; by default `CANDIDATES`."""
    guarded: bool = True
    """Whether to size and check the designs with fresh items."""
    attacks: Sequence[Attack] | None = None
    budget: int = 128
    size: int | None = None
    """The items to resample; by default as many as the data has."""
    split: bool = False
    """Whether to split the items instead."""
    trials: int = 250
    seed: int = 0
    jobs: int = 1
    quick: bool = False
    tolerances: Tolerances = field(default_factory=Tolerances)
    teams: int | None = None
    submissions_per_month: float | None = None
    command: Sequence[str] = ()
    """What reproduces the report: a command's words, or one line of Python."""
    sources: Sequence[str] = ()
    """The files or the snapshot, as another command would take them."""
    reading: Sequence[str] = ()
    """The reading options, likewise."""

    def __post_init__(self) -> None:
        for name, most in (
            ("budget", limits.MAX_BUDGET),
            ("size", limits.MAX_ITEMS),
            ("teams", 10**9),
        ):
            if name == "budget" or getattr(self, name) is not None:
                object.__setattr__(
                    self, name, limits.whole_number(name, getattr(self, name), 1, most)
                )
        for name, value in self.tolerances._asdict().items():
            limits.check_positive("max_" + name.removesuffix("_pp"), value)
        if self.submissions_per_month is not None:
            limits.check_positive("submissions_per_month", self.submissions_per_month)
        if self.published is not None:
            limits.check_choice("published", self.published, PUBLISHED)
        if self.split and self.size is not None:
            raise InputError(
                Option("size"),
                " resamples the items and ",
                Option("heldout_share"),
                " splits them. Give one.",
            )
        if self.quick and (self.attacks is not None or self.policies is not None):
            raise InputError(
                Option("quick", True), " runs one attack on one policy, so it takes no others."
            )
        if self.attacks is not None and not self.attacks:
            raise InputError("attacks is empty.")


def choices(
    policy: object, policies: Sequence[object] | None, attacks: Sequence[object] | None
) -> dict[str, Any]:
    """The fields of a `Request` that hold attacks and policies, from names or users' own."""

    def expanded(given: Any, built_in: Iterable[object]) -> list[object]:
        listed = given if isinstance(given, list | tuple) else [given]
        return [one for each in listed for one in (built_in if each == "all" else [each])]

    load = cache(as_policy)  # One file, named twice, is one policy.

    def resolve(given: object) -> Policy:
        return load(given) if isinstance(given, str) else as_policy(given)

    fields: dict[str, Any] = {"policy": None if policy is None else resolve(policy)}
    if policies is not None:
        listed = expanded(policies, [*CANDIDATES, "guarded"])
        fields["guarded"] = "guarded" in listed
        fields["policies"] = [resolve(each) for each in listed if each != "guarded"]
    if attacks is not None:
        fields["attacks"] = list(map(as_attack, expanded(attacks, ATTACKS)))
    return fields


@dataclass(frozen=True)
class Harm:
    """One row of the summary."""

    attack: str
    metric: str
    submissions: int
    mean: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Verdict:
    status: Status
    lifespan: int = 0
    at_least: bool = False
    limited_by: str | None = None
    breach: Harm | None = None
    """The first harm whose interval lies wholly beyond its tolerance."""
    evidence: Sequence[Harm] = ()
    """Both harms at the attack and budget of that breach, or else of the nearest to one."""
    worst: Sequence[Harm] = ()
    """The largest mean loss, and the largest mean inflation."""


def loss_and_inflation(harms: Sequence[Harm]) -> tuple[Harm, Harm]:
    by_metric = {harm.metric: harm for harm in harms}
    return by_metric["selection_loss_pp"], by_metric["inflation_pp"]


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A policy that a maintainer could run, with its record."""

    policy: str
    lifespan: int
    at_least: bool
    limited_by: str | None
    honest_cost_pp: float
    honest_cost_high: float
    published: str
    """The most that may have been published for that record to stand."""
    level: str
    leader_only: bool
    told_own_score: float
    """The share of entrants that get a score, even when each is better than the last."""
    guarded_items: int
    has_champion: bool
    built_in: bool
    stateless: bool
    """Whether a scoring program can apply it with no memory of earlier entries."""


@dataclass(frozen=True, kw_only=True)
class Size:
    """What lies behind the number of fresh items."""

    disagreement: float
    calculated: int
    """Before the check, which may have enlarged it."""
    low: int
    high: int
    own_items: int
    """How many of the present items to seal, for someone who can make no new ones."""
    own_inflation_pp: float


@dataclass(frozen=True, kw_only=True)
class Recommendation:
    choice: Candidate
    meets: bool
    """Whether it lasts for the budget within the tolerances. If not, it lasts longest."""
    alternatives: Sequence[Candidate] = ()
    size: Size | None = None
    """Of the first design with fresh items that was sized here."""
    open_inflation: Harm | None = None
    """Beside fresh items, how far the open scores can still be inflated."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """With the tables, this is what `report.json` holds. It has no item text and no item scores."""

    kind: Literal["item_scores", "single_run"]
    benchmark: str
    synthetic: bool
    verdict: Verdict
    policy: str
    released_scores: int
    coverage: Mapping[str, int]
    leaderboard: Sequence[Mapping[Any, Any]]
    descriptions: Mapping[str, str]
    """Of each attack and policy, in its own words."""
    attacks: Sequence[str]
    budget: int
    trials: int
    seed: int
    tolerances: Mapping[str, float]
    command: str
    versions: Mapping[str, str]
    code_sha256: str
    inputs: Mapping[str, str]
    warnings: Sequence[str] = ()
    # From item scores only
    doubts: Sequence[str] = ()
    """About the reading. While there are any, a board is not said to have held."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    snapshot_sha256: str | None = None
    quick: bool = False
    sampling: Literal["resampled", "split"] = "split"
    published: str = "none"
    published_assumed: bool = False
    """Whether the user left that unsaid."""
    recommendation: Recommendation | None = None
    derived: Sequence[Derived] = ()
    """The leaders that resemble a copy or a router of other entries."""
    teams: int | None = None
    assumed_disagreement: float | None = None
    """The cautious value that was used, if the models are too few to measure it."""
    finalists: int = 0
    """How many teams' entries a season's close was tested with."""
    submissions_per_month: float | None = None
    sources: Sequence[str] = ()
    """The files and the reading options, as `board init` would take them."""
    sources_are: Literal["here", "elsewhere", "unsaved"] = "here"
    # From a single run only
    winners_curse_pp: float | None = None
    public_mismatch_pp: float = 0
    """How far the adapter's reused scores are from the public ones."""
