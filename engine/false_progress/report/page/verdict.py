"""The verdict in plain words, with no code names."""

from false_progress.pages.wording import number
from false_progress.plumbing.text import counted
from false_progress.report.findings import (
    FEWEST_PROMPTS,
    FEWEST_TRIALS,
    TRIALS_TO_HOLD,
    Findings,
    loss_and_inflation,
)

_PUBLISHED = {
    "aggregate": "the overall scores",
    "category": "the category scores",
    "task": "the task scores",
    "items": "the results on every item",
}
_UNPUBLISHED = {
    "none": "no scores of its models are public beyond what the policy releases",
    "aggregate": "no task scores and no results on single items have been published",
    "category": "no task scores and no results on single items have been published",
    "task": "no results on single items have been published",
}
_ROUNDING_PP = 0.5


def submissions(count: float) -> str:
    return counted(count, "submission")


def points(value: float, decimals: int = 1) -> str:
    return f"{number(value, decimals)} points"


def lower(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]


def condition(findings: Findings, policy: str, published: str) -> str:
    """What must be so for a policy to hold as it did here."""
    kind = policy.partition(":")[0]
    if kind not in ("guarded", "sealed"):
        needed = _UNPUBLISHED.get(published)
        return (
            f"provided that {needed}" if needed else "even with all results on single items public"
        )
    teams = ""
    if kind == "sealed" or findings.finalists < findings.budget:
        teams = f" and the board has at most {counted(findings.finalists, 'team')}"
    if published in ("task", "items"):
        return f"provided that the fresh items stay private{teams}"
    return f"provided that the fresh items stay private{teams}, and {_UNPUBLISHED[published]}"


def headline(findings: Findings) -> str:
    verdict, wanted = findings.verdict, submissions(findings.budget)
    if findings.kind == "single_run":
        kept = "stayed within" if verdict.status == "held" else "went beyond"
        return (
            f"In a single run of {wanted}, the harm from {findings.attacks[0]} {kept} your limits."
        )
    if verdict.status == "too_little_data":
        sentence = "Too little data for a verdict."
    elif verdict.status == "undecided":
        sentence = f"Too little data to tell whether this leaderboard lasts {wanted}."
    elif verdict.breach is None:
        attacks = counted(len(findings.attacks), "attack")
        provided = condition(findings, findings.policy, findings.published)
        sentence = f"This leaderboard held against {attacks} for {wanted}, {provided}."
    elif verdict.breach.submissions == 1:
        sentence = (
            "This leaderboard cannot be relied on for even one hostile submission: after one, "
            f"{_winner(findings)}."
        )
    else:
        lasts = f"does not last {wanted}"
        if verdict.lifespan:
            lasts = f"lasts {submissions(verdict.lifespan)}, not {findings.budget:,}"
        after = f"after {verdict.breach.submissions:,}"
        sentence = f"This leaderboard {lasts}: {after}, {_winner(findings)}."
    if not findings.doubts:
        return sentence
    return f"The scores may have been misread, so no verdict stands. As they were read: {sentence}"


def _winner(findings: Findings) -> str:
    loss, inflation = loss_and_inflation(findings.verdict.evidence)
    if loss.low <= 0:
        return "its winner is overrated, though not clearly worse"
    return f"its winner is {'both overrated and ' if inflation.low > 0 else ''}a worse model"


def details(findings: Findings) -> list[str]:
    limit = findings.tolerances
    limits = (
        f"Your limits, in points out of 100, are {limit['inflation_pp']:g} for a score that is too "
        f"high and {limit['loss_pp']:g} for a worse winner."
    )
    if findings.kind == "single_run":
        return [
            "This is a single run: one split and one set of routers. It has no interval, and "
            f"another seed may end otherwise. {limits}"
        ]
    return [*findings.doubts, *_cause(findings), f"{_evidence(findings)} {limits}"]


def _evidence(findings: Findings) -> str:
    """Of the one attack and budget that the headline rests on."""
    loss, inflation = loss_and_inflation(findings.verdict.evidence)
    does = findings.descriptions[loss.attack]
    who = "The attacker" if findings.verdict.breach else "The attacker who came nearest"
    score = "no more overrated than with no attacker"
    if inflation.mean >= 0.05:
        score = f"overrated by {points(inflation.mean)} more than with no attacker"
    worth = f"{points(loss.mean)} worse" if loss.mean >= 0.05 else "no worse"
    after = f"After {submissions(loss.submissions)}"
    return f"{who} {lower(does)} {after}, the winner is {score}, and {worth} on new items."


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


def if_unchanged(findings: Findings) -> str:
    """The headline speaks of the first failure, and the harm may grow far beyond it."""
    loss, inflation = loss_and_inflation(findings.verdict.worst)
    return (
        f"Left as it is, within {submissions(findings.budget)} the board’s winner can be overrated "
        f"by {points(max(inflation.mean, 0))}, or worse by {points(max(loss.mean, 0))}."
    )


def assumption(findings: Findings) -> str:
    return (
        "Fewer than five distinct models are too few to measure how much rivals disagree. New "
        "models and the number of fresh items rest on a cautious value, a variance of "
        f"{findings.assumed_disagreement:.2f} an item."
    )


def knowledge(findings: Findings) -> str:
    """What the attacker knew, and the board's size."""
    knew = "only what the policy releases"
    if findings.published != "none":
        what = _PUBLISHED[findings.published]
        knew = f"{what} already published for the {findings.coverage['models']:,} models"
    return (
        f"Tested on a board of {findings.coverage['reused_items']:,} items, against an attacker "
        f"who knows the rules and {knew}. Other attacks may do more. No trial can show whether an "
        "entry is already fitted to these items; false-progress audit looks at the past."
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
    """It names nobody, since a resemblance has innocent causes too."""
    if not findings.derived:
        return []
    return [
        "The item scores of a leading entry resemble a copy or a router of other entries. That "
        "may have an innocent cause. Run false-progress audit for the evidence."
    ]
