"""What else a maintainer could do: seal the fresh items, spend less, or make none."""

from collections.abc import Iterator

from false_progress.pages.blocks import Block, Table, Text
from false_progress.pages.wording import number
from false_progress.plumbing.text import counted
from false_progress.report.findings import Candidate, Findings, Recommendation, loss_and_inflation
from false_progress.report.page import advice
from false_progress.report.page.advice import Tables
from false_progress.report.page.verdict import condition, points, submissions


def section(findings: Findings, advised: Recommendation, tables: Tables) -> Iterator[Block]:
    options = [one for one in (advised.choice, *advised.alternatives) if one.lifespan]
    if advised.alternatives:
        yield Text("What else would do", "heading")
        yield from _guarded_or_sealed(findings, options, tables)
        columns = [_column(findings, option, tables) for option in options]
        rows = [[subject, *(column[subject] for column in columns)] for subject in columns[0]]
        header = ["Option", *(advice.action(findings, option) for option in options)]
        yield Table("Each against the same attacks", header, rows)
    if advised.choice.guarded_items or not advised.meets:
        yield Text("If you can make no new items", "heading")
        yield Text(_what_can_be_sealed(findings, advised))
        yield Text(_what_ranks_say(findings, advised, tables))


def _guarded_or_sealed(
    findings: Findings, options: list[Candidate], tables: Tables
) -> Iterator[Block]:
    designs = {one.has_champion: one for one in options if one.guarded_items and one.at_least}
    if len(designs) < 2:
        return
    guarded, sealed, prices = designs[True], designs[False], advice.prices(tables)
    better = "is the better choice if you can wait until the close to name a winner"
    if sealed.guarded_items > guarded.guarded_items or (findings.teams or 0) > findings.finalists:
        better = "is no better here, unless you cannot cap submissions"
    yield Text(
        f"Sealing the fresh items, as Kaggle does, {better}. For "
        f"{counted(findings.finalists, 'team')} it needs {sealed.guarded_items:,} items against "
        f"{guarded.guarded_items:,}, and no cap, since luck at the close grows with the teams and "
        "not with their submissions. The gain needed to win is "
        f"{advice.gain(prices[sealed.policy])}, against {advice.gain(prices[guarded.policy])} to "
        "become champion. Only guarded items give a leader to trust while the season runs."
    )


def _column(findings: Findings, option: Candidate, tables: Tables) -> dict[str, str]:
    price = advice.prices(tables)[option.policy]
    lasts = submissions(option.lifespan)
    return {
        "Held for": f"{lasts}, {condition(findings, option.policy, option.published)}",
        "Entrants keep": advice.kept(option),
        "Entrants lose": advice.lost(findings, option),
        "Gain needed": advice.gain(price),
        "Season lag": points(price["season_lag_pp"]),
        "Name in the tables": option.policy,
    }


def _what_can_be_sealed(findings: Findings, advised: Recommendation) -> str:
    size = advised.size
    public = (
        "An item whose results are public cannot be sealed again. Seal any items that you have "
        "held back, however few: --candidate sealed:N tests N of them. Treat the rest as a "
        "practice set, and name no winner from it."
    )
    if findings.published == "items" or size is None:
        return public
    return (
        f"If no entrant has seen your items or their results, seal {size.own_items:,} of your "
        f"{findings.coverage['items']:,}, and give feedback from the rest. By calculation, the "
        f"winner among {counted(findings.finalists, 'team')} is then overrated by about "
        f"{points(size.own_inflation_pp)}, and by more if past scores included those items. "
        f"{public}"
    )


def _what_ranks_say(findings: Findings, advised: Recommendation, tables: Tables) -> str:
    contenders = int((tables["models.csv"]["rank_low"] == 1).sum())
    first = "The leader stays first in nearly every trial"
    if contenders > 1:
        first = f"Any of {contenders:,} models could be first"
    _, inflation = loss_and_inflation(findings.verdict.worst)
    if advised.open_inflation and findings.policy.startswith(("guarded", "sealed")):
        inflation = advised.open_inflation
    return (
        f"Publish ranks as ranges, like those in the leaderboard below. {first} with no attacker. "
        f"On these items, a later entry’s lead of up to "
        f"{number(max(inflation.mean, 0), 1)} points may be no more "
        f"than what an attack adds in {submissions(inflation.submissions)}, so do not call it "
        "progress."
    )
