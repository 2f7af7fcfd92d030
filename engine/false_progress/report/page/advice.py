"""The recommendation in plain words: what to do, what it costs, and what else would do."""

import math
from collections.abc import Iterator

from false_progress.pages.blocks import Block, Callout, Table, Text
from false_progress.pages.wording import number
from false_progress.plumbing.text import counted
from false_progress.report.findings import TRIALS_TO_HOLD, Findings, Option, Recommendation
from false_progress.report.page.verdict import points, submissions

_SCORES = {
    "task": "their task scores",
    "category": "their category scores",
    "aggregate": "their overall score",
}
_FINENESS = list(_SCORES)


def action(findings: Findings, option: Option) -> str:
    """The one thing to do, without its cap."""
    if option.policy == findings.policy:
        return "Keep the board as it is"
    if option.guarded_items:
        return f"Add {option.guarded_items:,} fresh, private items and let them name the champion"
    if not option.built_in:
        return f"Use your policy {option.policy}"
    if option.leader_only:
        return "Give a place only to an entry that clearly beats the leader"
    shown = {"task": "task scores", "category": "category scores"}.get(
        option.level, "only an overall score"
    )
    blur = (
        "" if option.policy == option.level else ", rounded" if option.stateless else ", with noise"
    )
    return f"Show entrants {shown}{blur}"


def headline(findings: Findings, advice: Recommendation) -> str:
    choice, wanted = advice.choice, submissions(findings.budget)
    if advice.meets:
        return f"{action(findings, choice)}, with a cap of {wanted}."
    none = f"Nothing that gives every entrant a place was shown to last {wanted}."
    if not choice.lifespan:
        return none
    return f"{action(findings, choice)}, with a cap of {submissions(choice.lifespan)}. {none}"


def details(findings: Findings, advice: Recommendation) -> list[str]:
    notes = []
    if not advice.choice.lifespan:
        notes.append(
            "Within your limits, no such design held for even one submission. Lower the budget, "
            "loosen a limit, or see what more items would do, below."
        )
    if findings.trials < 2 * TRIALS_TO_HOLD:
        notes.append(
            f"This is provisional. Advice is chosen on half of the trials and checked on the rest, "
            f"so run at least {2 * TRIALS_TO_HOLD} before you act on it."
        )
    return notes


def terms(findings: Findings, advice: Recommendation, option: Option) -> dict[str, str]:
    """What an option means for entrants and for the maintainer."""
    return {
        "Entrants keep": _kept(findings, option),
        "Entrants lose": _lost(findings, option),
        "Cap": _cap(findings, option),
        "Fresh items": _fresh(findings, option),
        **({"Still open": _still_open(advice)} if option.guarded_items else {}),
    }


def _kept(findings: Findings, option: Option) -> str:
    if not option.leader_only:
        where = " on the present items" * bool(option.guarded_items)
        return f"{_SCORES[option.level].capitalize()} and their place{where}."
    if option.level == "aggregate":
        return "Only the news of whether they took first place, and their score if they did."
    return "Task scores, and the news of whether they took first place."


def _lost(findings: Findings, option: Option) -> str:
    losses = []
    if option.leader_only:
        models = findings.coverage["models"]
        losses.append(
            f"A score and a place: even if each of your {models:,} models had been better than the "
            f"last, only about {number(option.told_own_score * models)} would have been "
            "told theirs."
        )
    elif option.guarded_items:
        losses.append(
            "The title goes only to a clear win on the fresh items, so a narrow one may miss it."
        )
    elif findings.policy in _FINENESS[: _FINENESS.index(option.level)]:
        losses.append(f"{_SCORES[findings.policy].capitalize()}.")
    elif option.policy not in (findings.policy, option.level):
        losses.append("Exact scores.")
    if option.honest_cost_pp >= 0.005:
        losses.append(
            f"With no attacker, the winner is {points(option.honest_cost_pp, 2)} worse on average."
        )
    return " ".join(losses) or "Nothing."


def quota(findings: Findings, lifespan: int) -> int | None:
    """Each team's share of a cap on the whole board."""
    return None if findings.teams is None else max(lifespan // findings.teams, 1)


def months(count: float) -> str:
    days = math.floor(count * 30.4)
    return (
        f"{number(count, 1)} months"
        if count >= 2
        else counted(days, "day")
        if days
        else "less than a day"
    )


def _cap(findings: Findings, option: Option) -> str:
    text = f"{submissions(option.lifespan)} from all teams together"
    if (each := quota(findings, option.lifespan)) and findings.teams:
        enough = findings.teams <= option.lifespan
        text += f", which is {each:,} for each" if enough else ", too few for one from each"
        text += f" of {counted(findings.teams, 'team')}"
    if findings.submissions_per_month:
        text += (
            f"; at your rate that lasts {months(option.lifespan / findings.submissions_per_month)}"
        )
    after = (
        "publish the ranks on the fresh items, and start a new season"
        if option.guarded_items
        else "replace the items"
    )
    return f"{text}. Then {after}."


def _fresh(findings: Findings, option: Option) -> str:
    if not option.guarded_items:
        return "None until the cap is reached."
    return (
        f"{option.guarded_items:,} for each season, like your present "
        f"{findings.coverage['items']:,}. Score the existing models on them too."
    )


def _still_open(advice: Recommendation) -> str:
    harm = advice.open_inflation
    extent = f" by {points(harm.mean)}" if harm else ""
    return f"Scores on the present items can still be inflated{extent}. Quote the champion’s score."


def first_screen(findings: Findings, advice: Recommendation) -> Iterator[Block]:
    facts = terms(findings, advice, advice.choice) if advice.choice.lifespan else {}
    yield Callout(
        f"What to do: {_lower(headline(findings, advice))}", details(findings, advice), facts
    )


def alternatives(findings: Findings, advice: Recommendation) -> Iterator[Block]:
    if not advice.alternatives:
        return
    yield Text("What else would do", "heading")
    columns = [terms(findings, advice, option) for option in advice.alternatives]
    subjects = dict.fromkeys(subject for column in columns for subject in column)
    rows = [[subject, *(column.get(subject, "") for column in columns)] for subject in subjects]
    rows.append(["Name in the tables", *(option.policy for option in advice.alternatives)])
    header = ["Option", *(action(findings, option) for option in advice.alternatives)]
    yield Table("Each held against the same attacks, up to its own cap", header, rows)


def _lower(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]
