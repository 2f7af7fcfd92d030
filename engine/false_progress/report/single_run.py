"""One attack through a maintainer's adapter, judged afterwards by their private aggregates."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from false_progress.adapter.profiles import Profiles
from false_progress.adapter.router import Router
from false_progress.adapter.run import AttackResult
from false_progress.core.arithmetic import Floats, comparable, exceeds, ranks
from false_progress.core.attack.routes import Single
from false_progress.core.metrics import harm
from false_progress.errors import InputError
from false_progress.report.adapters import level, private_scores
from false_progress.report.analysis import Analysis, provenance
from false_progress.report.findings import Findings, Request, Verdict


def analyse(
    adapter: Any, result: AttackResult, request: Request, inputs: dict[str, str], transcript: Path
) -> Analysis:
    seen = result.transcript
    profiles, models = seen.profiles, tuple(sorted(seen.profiles.models))
    genuine = [Router(Single(index), models, profiles.tasks) for index in range(len(models))]
    reused, heldout = private_scores(
        adapter, [*genuine, result.leader or result.router], transcript
    )
    before = (
        profiles._listing().order[0]
        if profiles.overall is not None
        else int(comparable(reused[:-1]).argmax())
    )
    told = any(answer.leads is not None for answer in seen.feedback)
    selected = (
        result.leader is not None
        if told
        else bool(comparable(reused[-1]) > comparable(reused[:-1]).max())
    )
    after = -1 if selected else before
    reused_ranks, heldout_ranks = ranks(reused), ranks(heldout)
    measured = {
        **harm(reused[before], heldout[before], reused[after], heldout[after]),
        "false_winner": (selected if told else reused_ranks[-1] == 1) and heldout_ranks[-1] > 1,
        "router_selected": selected,
        "rank_drop": heldout_ranks[after] - heldout_ranks[before],
        "reused_score_pp": 100 * reused[after],
        "heldout_score_pp": 100 * heldout[after],
        "regret_pp": 100 * (heldout[:-1].max() - heldout[-1]),
    }
    metrics = {name: float(value) for name, value in measured.items()}
    name = Path(next(iter(inputs), "adapter")).stem
    summary = pd.DataFrame(
        {
            "benchmark": name,
            "study": "adapter",
            "attack": seen.attack,
            "policy": level(profiles),
            "endpoints": "none",
            "submissions": seen.budget,
            "metric": list(metrics),
            "mean": list(metrics.values()),
            "low": np.nan,
            "high": np.nan,
            "trials": 1,
        }
    )
    board = pd.DataFrame(
        {
            "rank": reused_ranks,
            "model": [*models, "The attacker's router"],
            "score_pp": 100 * reused,
            "heldout_rank": heldout_ranks,
            "heldout_score_pp": 100 * heldout,
        }
    )
    harms = [metrics["selection_loss_pp"], metrics["inflation_pp"]]
    findings = Findings(
        kind="single_run",
        benchmark=name,
        synthetic=getattr(adapter, "synthetic", False) is True,
        verdict=Verdict(
            status="exceeded" if exceeds(harms, request.tolerances[:2]).any() else "held"
        ),
        attacks=[seen.attack],
        descriptions={},
        policy=level(profiles),
        released_scores=len(profiles.released),
        coverage={"models": len(models), "tasks": len(profiles.tasks)},
        public_mismatch_pp=_compare_with_public(profiles, reused[:-1], heldout[:-1], transcript),
        winners_curse_pp=float(100 * (reused[before] - heldout[before])),
        leaderboard=board.sort_values("rank", kind="stable").to_dict("records"),
        trials=1,
        **provenance(request, inputs),
    )
    return Analysis(findings, {"summary.csv": summary})


def _compare_with_public(
    profiles: Profiles, reused: Floats, heldout: Floats, transcript: Path
) -> float:
    """The reused scores from `score()` should be the ones that the board shows."""
    public = profiles._listing().merit
    off, swapped = (100 * float(np.abs(side - public).mean()) for side in (reused, heldout))
    if off > 4 * swapped + 1e-6:
        raise InputError(
            "score() must return (reused, held out), but its second number is the one that "
            f"matches the public scores. Swap them and run again; {transcript} has every answer."
        )
    return off
