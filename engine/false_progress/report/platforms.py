"""What to set, on a platform or in a scoring program, to put a policy in place."""

from false_progress.leaderboard.policies import Plain, Policy, Rounding
from false_progress.leaderboard.scoring import Layout

LEAKS = (
    "Extra accounts multiply any cap, so count submissions across all who might share results.",
    "Scored dry runs leak as much as submissions. Count them, or score them on other items.",
    "A hidden column may remain in a downloadable scoring log. Leave it out of the log too.",
    "An order by unrounded scores leaks what the display rounds away. Sort by what is shown.",
)


def what_to_set(policy: Policy, layout: Layout, lifespan: int) -> dict[str, str]:
    """Plain instructions, by subject."""
    grouping = policy._grouping(layout)
    scores = 1 if grouping.is_overall else len(grouping.names) + 1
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
        f"{lifespan * scores:,} scores seen over the life of the test set: {lifespan:,} "
        f"submissions of {scores:,} each. Then replace the reused items."
    )
    shown = (
        "the overall score alone" if grouping.is_overall else f"{policy.level} and overall scores"
    )
    program = f"Return {shown}."
    if not isinstance(policy, Plain):
        program += f" Pass every submission through false_progress.Leaderboard({policy!r}, tasks)."
    if not lifespan:
        return {"Lifetime cap": "No cap helps: the first submission already exceeds a tolerance."}
    return {
        "Lifetime cap": cap,
        "Precision": precision,
        "Scoring program": program,
        "EvalAI": "; ".join(evalai) + ". max_submissions_per_day and max_submissions_per_month "
        "only slow the leak.",
        "Codabench": "; ".join(codabench) + ". max_submissions_per_day only slows the leak.",
    }
