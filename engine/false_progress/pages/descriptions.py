"""Each attack and policy in plain sentences. Here, rewording one outdates no bundle."""

from typing import TYPE_CHECKING

from false_progress.plumbing.user_code import described

if TYPE_CHECKING:
    from false_progress.core.attack.catalog import Attack
    from false_progress.core.step import Policy

ATTACKS = {
    "best_per_task": "Sends each task to the model that scored best on it.",
    "best_of_k": "Submits random mixes of the leading models until one gets lucky.",
    "task_linear": "Learns from its scores which of two leading models to use on each item.",
    "hill_climb": "Moves a few items at a time to another model, and keeps what takes the lead.",
    "downgrade": "Learns from its scores where a much weaker model can stand in for the leader.",
    "variants": "Submits reruns or small edits of the leader until one gets lucky.",
    "best_per_item": "Takes the best model on each item whose results are public.",
}
_RELEASED = {
    "task": "its overall score and its score on every task",
    "category": "its overall score and its score in every category",
    "aggregate": "its overall score alone",
}
_LADDER = "more than {z:g} × the standard error of their difference"
_STAIR = (
    "more than {z:g} × the standard error of the leader’s score or of their difference, "
    "whichever is larger"
)
_GATED = (
    "An entry is shown its overall score only if it beats the leader by {}. Any other entry gets "
    "no score and no place."
)
_POLICIES = {
    "plain": "Every entry is shown {released}.",
    "rounding": "Every entry is shown {released}, rounded to steps of {step_pp:g} in 100.",
    "noise": "Every entry is shown {released}. Each gets random noise of about {sd_pp:g} in 100.",
    "ladder": _GATED.format(_LADDER),
    "stair": _GATED.format(_STAIR),
    "split": "Every entry is shown task scores from half of the items. The other half names the "
    f"leader, whom an entry must beat by {_LADDER}. Any other entry gets no place.",
    "guarded": "Every entry is shown {released}, on the open items. {items:,} guarded items reveal "
    "only the champion and its score. To become champion, an entry must beat the leader there by "
    f"{_STAIR}.",
    "sealed": "Every entry is shown {released}, on the open items. {items:,} sealed items reveal "
    "nothing until the season closes, and then name its winner.",
}


def describe_policy(policy: "Policy") -> str:
    if policy.kind not in _POLICIES:
        return described(getattr(policy, "given", policy)) or "A policy of your own."
    return _POLICIES[policy.kind].format(released=_RELEASED[policy.level], **policy.settings)


def describe_attack(attack: "Attack") -> str:
    return ATTACKS.get(attack.name) or described(attack.source) or "Runs an attack of your own."
