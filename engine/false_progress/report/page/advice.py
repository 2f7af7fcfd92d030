"""The recommendation in plain words: what to do, and what it costs."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from false_progress.pages.blocks import Callout
from false_progress.pages.wording import number
from false_progress.plumbing.text import counted
from false_progress.report.findings import TRIALS_TO_HOLD, Candidate, Findings, Recommendation
from false_progress.report.page.verdict import condition, lower, points, submissions

Tables = Mapping[str, pd.DataFrame]

_SCORES = {"task": "task scores", "category": "category scores", "aggregate": "overall score"}


def action(findings: Findings, option: Candidate) -> str:
    """The one thing to do, without its cap."""
    if option.policy == findings.policy:
        return "Keep the board as it is"
    if option.guarded_items:
        then = "let them name the champion" if option.has_champion else "seal them until the close"
        return f"Add {option.guarded_items:,} fresh, private items and {then}"
    if not option.built_in:
        return f"Use your policy {option.policy}"
    if option.leader_only:
        return "Give a place only to an entry that clearly beats the leader"
    shown = "only an overall score" if option.level == "aggregate" else _SCORES[option.level]
    if option.policy == option.level:
        return f"Show entrants {shown}"
    return f"Show entrants {shown}, {'rounded' if option.stateless else 'with noise'}"


def offer(findings: Findings, option: Candidate) -> str:
    """What to do, with its cap and its condition."""
    cap = f", with a cap of {submissions(option.lifespan)}" if option.has_champion else ""
    provided = condition(findings, option.policy, option.published)
    that = "That" if findings.trials >= TRIALS_TO_HOLD else "In these few trials, that"
    attacks = counted(len(findings.attacks), "attack")
    return f"{action(findings, option)}{cap}. {that} withstood {attacks}, {provided}."


def headline(findings: Findings, advice: Recommendation) -> str:
    choice, wanted = advice.choice, submissions(findings.budget)
    none = f"Nothing tried that gives every entrant a place was shown to last {wanted}."
    if not choice.lifespan:
        return none
    return offer(findings, choice) if advice.meets else f"{offer(findings, choice)} {none}"


def details(findings: Findings, advice: Recommendation, tables: Tables) -> list[str]:
    notes = []
    if not advice.choice.lifespan and "designs.csv" not in tables:
        notes.append(
            "Fresh items were not among the candidates. Leave out --candidate to size them."
        )
    if findings.published_assumed and advice.choice.published == "items":
        notes.append(
            "You have not said what was published (--published), so this advice holds even if "
            "results on your present items are public."
        )
        notes += [
            f"A cheaper way, with no new items: {lower(offer(findings, one))}"
            for one in advice.alternatives
            if one.at_least
            and not one.guarded_items
            and (not one.leader_only or one.policy == findings.policy)
        ]
    elif findings.published_assumed and advice.choice.lifespan and "designs.csv" not in tables:
        notes.append(
            "If results on single items are public, only fresh items help. Add --candidate guarded "
            "to size them, or say what was published with --published."
        )
    if findings.trials < TRIALS_TO_HOLD:
        notes.append(
            f"This is provisional. Run at least {TRIALS_TO_HOLD} trials before you act on it."
        )
    return notes


def first_screen(findings: Findings, advice: Recommendation, tables: Tables) -> Callout:
    lead = f"What to do: {lower(headline(findings, advice))}"
    return Callout(lead, details(findings, advice, tables), terms(findings, advice, tables))


def terms(findings: Findings, advice: Recommendation, tables: Tables) -> dict[str, str]:
    """What the advice means for entrants and for the maintainer."""
    option = advice.choice
    if not option.lifespan:
        return {}
    said = {
        "The price": _price(option, tables),
        "Entrants keep": kept(option),
        "Entrants lose": lost(findings, option),
        "Cap": cap(findings, option),
        "Fresh items": _fresh(findings, advice),
    }
    if option.guarded_items and advice.open_inflation:
        said["Still open"] = (
            f"Scores on the present items can be inflated by {points(advice.open_inflation.mean)} "
            f"in {submissions(findings.budget)}. Quote only scores on the fresh items."
        )
    return said


def kept(option: Candidate) -> str:
    if not option.leader_only:
        where = " on the present items" if option.guarded_items else ""
        return f"Their {_SCORES[option.level]} and their place{where}."
    if option.level == "aggregate":
        return "Only the news of whether they took first place, and their score if they did."
    return "Task scores, and the news of whether they took first place."


def lost(findings: Findings, option: Candidate) -> str:
    levels, models = list(_SCORES), findings.coverage["models"]
    if option.leader_only:
        return (
            f"A score and a place: even if each of your {models:,} models had been better than the "
            f"last, only about {number(option.told_own_score * models)} would have been "
            "told theirs."
        )
    if option.guarded_items:
        if option.has_champion:
            return "A narrow win on the fresh items goes unseen until the close."
        return "Any word of who really leads, until the close."
    if findings.policy in levels[: levels.index(option.level)]:
        return f"Their {_SCORES[findings.policy]}."
    return "Nothing." if option.policy in (findings.policy, option.level) else "Exact scores."


def prices(tables: Tables) -> dict[str, dict[Any, Any]]:
    """The rows of `prices.csv`, by policy."""
    return {row["policy"]: row for row in tables["prices.csv"].to_dict("records")}


def gain(row: Mapping[str, float]) -> str:
    needed = row["gain_needed_pp"]
    return "more points than are left" if math.isnan(needed) else points(needed)


def _price(option: Candidate, tables: Tables) -> str:
    by_policy = prices(tables)
    own = by_policy[option.policy]
    title = "take the title" if option.has_champion else "win at the close"
    leader = "champion" if option.guarded_items and option.has_champion else "leader"
    text = (
        f"To {title} four times in five, a model must be truly better than your best by "
        f"{gain(own)}. Over a season the {leader} lags the best entry so far by "
        f"{points(own['season_lag_pp'])}."
    )
    if leader != "champion":
        return text
    by_size = {row["guarded_items"]: row for name, row in by_policy.items() if "guarded:" in name}
    for word, times in (("twice", 2), ("four times", 4)):
        larger = by_size.get(times * option.guarded_items)
        if larger:
            text += (
                f" With {word} the items: {gain(larger)} and {number(larger['season_lag_pp'], 1)}."
            )
    return text


def quota(findings: Findings, lifespan: int) -> int | None:
    """Each team's share of a cap on the whole board."""
    return None if findings.teams is None else max(lifespan // findings.teams, 1)


def _duration(months: float) -> str:
    days = math.floor(months * 30.4)
    if months >= 2:
        return f"{number(months, 1)} months"
    return counted(days, "day") if days else "less than a day"


def cap(findings: Findings, option: Candidate) -> str:
    if not option.has_champion:
        return "None on submissions. Each team has one finalist."
    text, teams = f"{submissions(option.lifespan)} from all teams together", findings.teams
    if teams and teams <= option.lifespan:
        text += (
            f", which is {quota(findings, option.lifespan):,} for each of {counted(teams, 'team')}"
        )
    elif teams:
        text += f", too few for one from each of {teams:,} teams"
    if findings.submissions_per_month:
        lasts = _duration(option.lifespan / findings.submissions_per_month)
        text += f"; at your rate that lasts {lasts}"
    if not option.guarded_items:
        return f"{text}. Then replace the items."
    return f"{text}. Then close the season: the best finalist on the fresh items wins."


def _fresh(findings: Findings, advice: Recommendation) -> str:
    items, size = advice.choice.guarded_items, advice.size
    if not items:
        return "None until the cap is reached."
    text = f"{items:,} for each season"
    if size and not findings.assumed_disagreement:
        text += f"; other pairs of near rivals suggest from {size.low:,} to {size.high:,}"
    text += (
        ". guarded_items.csv has the count for each task. Score the existing models on them too."
    )
    if findings.assumed_disagreement:
        text += (
            " Your models are too few to measure their disagreement, so this is a cautious size."
        )
    return text
