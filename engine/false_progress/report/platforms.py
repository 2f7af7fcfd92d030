"""What to set, on a platform or in a scoring program, to put a policy in place."""

from collections.abc import Iterator

from false_progress.leaderboard.policies import Plain, Policy, Rounding
from false_progress.leaderboard.scoring import Layout
from false_progress.web.wording import counted

LEAKS = (
    "Extra accounts multiply any cap, so count submissions across all who might share results.",
    "Scored dry runs leak as much as submissions. Count them, or score them on other items.",
    "A hidden column may remain in a downloadable scoring log. Leave it out of the log too.",
    "An order by unrounded scores leaks what the display rounds away. Sort by what is shown.",
)


def _arguments(policy: Policy, layout: Layout) -> Iterator[str]:
    rules = layout.rules
    yield from (repr(policy), "tasks")
    if rules.weighting == "categories":
        yield "categories=categories"
    if rules.weighting != "items":
        yield f"weighting={rules.weighting!r}"
    if rules.precision is not None:
        yield f"precision={rules.precision}"
    if rules.chance:
        yield "chance=chance_levels"


def what_to_set(policy: Policy, layout: Layout, lifespan: int) -> dict[str, str]:
    """Plain instructions, by subject."""
    grouping = policy._grouping(layout)
    scores = 1 if len(grouping.names) == 1 else len(grouping.names) + 1
    decimals = 0 if isinstance(policy, Rounding) and policy.step_pp >= 1 else layout.rules.precision
    precision = "Full precision was tested; show scores as you do now."
    evalai, codabench = [f"max_submissions: {lifespan}"], [f"max_submissions: {lifespan}"]
    if decimals is not None:
        step = policy._overall_step_pp(layout)
        precision = f"Round to {step:g} pp in the scoring program, and rank by the rounded value."
        as_percent = "for scores in percent"
        evalai.append(f"leaderboard_decimal_precision: {decimals} {as_percent}")
        codabench.append(f"each column's precision: {decimals} {as_percent}")
    if policy.level != "task":
        codabench.append("hidden: true on every finer column")
    codabench.append("hide_score_output: true")
    cap = (
        f"{counted(lifespan * scores, 'score')} seen over the life of the test set: "
        f"{counted(lifespan, 'submission')} of {scores:,} each. Then replace the reused items."
    )
    shown = "the overall score alone" if scores == 1 else f"{policy.level} and overall scores"
    program = f"Return {shown}."
    if not isinstance(policy, Plain):
        call = f"false_progress.Leaderboard({', '.join(_arguments(policy, layout))})"
        program += f" Pass every submission through {call}."
    if not lifespan:
        return {"Lifetime cap": "None can be given: it was not shown to hold for one submission."}
    return {
        "Lifetime cap": cap,
        "Precision": precision,
        "Scoring program": program,
        "EvalAI": "; ".join(evalai) + ". max_submissions_per_day and max_submissions_per_month "
        "only slow the leak.",
        "Codabench": "; ".join(codabench) + ". max_submissions_per_day only slows the leak.",
    }
