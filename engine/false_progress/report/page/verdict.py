"""The verdict in plain words, with no code names."""

from false_progress.audits.page import OTHER_CAUSES, resemblance
from false_progress.pages.wording import number
from false_progress.plumbing.text import counted
from false_progress.report.findings import (
    FEWEST_PROMPTS,
    FEWEST_TRIALS,
    TRIALS_TO_HOLD,
    Findings,
    Harm,
)

_HARMS = {
    "selection_loss_pp": (
        "put a winner on top that is {} worse on new items than the one it displaced"
    ),
    "inflation_pp": "make the winning score {} too high",
}
_PUBLISHED = {
    "aggregate": "the overall scores",
    "category": "the category scores",
    "task": "the task scores",
}
_ROUNDING_PP = 0.5
PAST = (
    "This says what an attacker could do from now on. Splitting or resampling these items cannot "
    "show whether an entry is already fitted to them; false-progress audit looks at the past."
)


def submissions(count: float) -> str:
    return counted(count, "submission")


def points(value: float, decimals: int = 1) -> str:
    return f"{number(value, decimals)} points"


def headline(findings: Findings) -> str:
    verdict, wanted = findings.verdict, submissions(findings.budget)
    if findings.kind == "single_run":
        kept = "stayed within" if verdict.status == "held" else "went beyond"
        return (
            f"In a single run of {wanted}, the harm from {findings.attacks[0]} {kept} your limits."
        )
    attacks = "this one attack" if len(findings.attacks) == 1 else "these attacks"
    if verdict.status == "too_little_data":
        sentence = "Too little data for a verdict."
    elif verdict.status == "undecided" or verdict.breach is None:
        sentence = f"Too little data to tell whether this leaderboard lasts {wanted}."
        if verdict.status != "undecided":
            sentence = f"This leaderboard held against {attacks} for {wanted}."
    elif verdict.lifespan:
        sentence = (
            f"This leaderboard lasts {submissions(verdict.lifespan)}, not {findings.budget:,}."
        )
    elif verdict.breach.submissions == 1:
        sentence = "This leaderboard cannot be relied on for even one hostile submission."
    else:
        sentence = (
            f"This leaderboard does not last {wanted}: it fails by {verdict.breach.submissions:,}."
        )
    if not findings.doubts:
        return sentence
    return f"The scores may have been misread, so no verdict stands. As they were read: {sentence}"


def details(findings: Findings) -> list[str]:
    verdict, limit = findings.verdict, findings.tolerances
    limits = (
        f"Your limits, in points out of 100, are {limit['loss_pp']:g} for a worse winner and "
        f"{limit['inflation_pp']:g} for a score that is too high."
    )
    if findings.kind == "single_run":
        return [
            "This is a single run: one split and one set of routers. It has no interval, and "
            f"another seed may end otherwise. {limits}"
        ]
    worst = [_harm(one) for one in verdict.worst if round(one.mean, 1) > 0]
    harm = f"By only mixing the models already on the board, an entrant can {', or '.join(worst)}. "
    return [*findings.doubts, *_cause(findings), harm * bool(worst) + limits]


def _harm(one: Harm) -> str:
    return f"{_HARMS[one.metric].format(points(one.mean))} in {submissions(one.submissions)}"


def _cause(findings: Findings) -> list[str]:
    verdict, coverage = findings.verdict, findings.coverage
    if verdict.status == "too_little_data":
        prompts = min(coverage["distinct_prompts"], coverage["reused_items"])
        cause = (
            f"Intervals from fewer than {FEWEST_TRIALS} trials cannot be trusted, and this run has "
            f"{findings.trials}."
            if findings.trials < FEWEST_TRIALS
            else f"A verdict needs {FEWEST_PROMPTS} distinct prompts to give feedback from, and a "
            f"trial has at most {prompts}."
        )
        return [f"{cause} Take the figures below as an illustration only."]
    if verdict.status == "undecided" and verdict.at_least:
        return [
            f"No harm passed a limit, but {findings.trials} trials can miss a rare one. Run at "
            f"least {TRIALS_TO_HOLD}."
        ]
    if verdict.status == "undecided":
        return ["A harm came so near to a limit that it may lie on either side. Run more trials."]
    if findings.published == "items" and verdict.status == "exceeded":
        return [
            "Results for single items are public, so an entrant can pick the best model for each "
            "without any feedback. No policy on these items can prevent that; only fresh "
            "items help."
        ]
    return []


def knowledge(findings: Findings) -> str:
    """What the attacker knew, and the board's size."""
    knew = "only what the policy releases"
    if findings.published != "none":
        what = _PUBLISHED.get(findings.published, "the results on every item")
        knew = f"{what} already published for the {findings.coverage['models']:,} models"
    return (
        f"Tested on a board of {findings.coverage['reused_items']:,} items, against an attacker "
        f"who knows the rules and {knew}."
    )


def warnings(findings: Findings) -> list[str]:
    """What may have made the leaderboard wrong as it was read."""
    if findings.public_mismatch_pp <= _ROUNDING_PP:
        return list(findings.warnings)
    return [
        "The reused scores from score() differ from the models' public scores by "
        f"{findings.public_mismatch_pp:.1f} pp on average. Unless the board blurs or weights its "
        "scores, the adapter is scoring other items."
    ]


def resemblances(findings: Findings) -> list[str]:
    """Of leaders that seem to be made of other entries."""
    seen = [f"A leader resembles a {one.kind}. {resemblance(one)}" for one in findings.derived]
    caution = (
        f"{OTHER_CAUSES} If an entry was fitted to these items, it looks sound in every trial of "
        "this report. Run false-progress audit."
    )
    return seen + [caution] * bool(seen)
