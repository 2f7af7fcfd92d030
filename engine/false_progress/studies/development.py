"""Real runs of tuning with no attacker: what they showed, against their held-out scores.

The prompt optimisers' runs are by Zehle, Schlager, Heiß and Feurer (arXiv 2504.16005, Apache-2.0),
and the research agents' by the authors of agentic-imodels (arXiv 2605.03808, MIT).
"""

import csv
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from false_progress.core.arithmetic import best, comparable
from false_progress.readers.snapshots.catalog import SourceFile
from false_progress.readers.snapshots.download import cached
from false_progress.studies.study import SCORE, Column, Grid, Tables

_HOST = "https://raw.githubusercontent.com"
REPOSITORIES = {
    "capo": "finitearth/capo/2b09caa114b1390e446d486e20056f8c4167c9a2",
    "agentic_imodels": "csinva/agentic-imodels/fced814b3fa22d7ebc14d3213c9af025397115e2",
}
_PINS = Path(__file__).with_name("development_files.csv").read_text(encoding="utf-8").splitlines()
INPUTS = {f"{pin['source']}/{pin['path']}": pin["sha256"] for pin in csv.DictReader(_PINS)}

OPTIMISERS, AGENTS = "optimiser_runs.parquet", "agent_runs.parquet"
_COUNT = Column(1, 10_000, int)
_SCORES = dict.fromkeys(
    ["first_development", "first_heldout", "winner_development", "winner_heldout"], SCORE
)
_COLUMNS = {"tried": _COUNT, **_SCORES, "usual_gap": Column(-1, 1)}
GRIDS = [
    Grid(OPTIMISERS, {"optimiser": str, "run": str}, _COLUMNS),
    Grid(AGENTS, {"run": str}, _COLUMNS | {"tied": _COUNT, "tied_heldout": SCORE}),
]


def _read(name: str) -> pd.DataFrame:
    source, path = name.split("/", 1)
    url = f"{_HOST}/{REPOSITORIES[source]}/{quote(path)}"
    return pd.read_csv(cached(source, SourceFile(path, url, INPUTS[name])), low_memory=False)


def _best_of(rows: pd.DataFrame, label: str) -> dict[str, float]:
    """The scores of the first that is best on development."""
    chosen = rows.iloc[best(rows["development"].to_numpy())]
    return {f"{label}_{side}": chosen[side] for side in ("development", "heldout")}


def _optimiser_run(name: str) -> dict[str, object]:
    """The file has a row for each prompt in each step's population."""
    data_set, model, optimiser, seed = name.split("/")[3:7]
    rows = _read(name).rename(columns={"score": "development", "test_score": "heldout"})
    distinct = rows.drop_duplicates("prompt")
    return {
        "optimiser": optimiser,
        "run": f"{data_set}/{model}/{seed}",
        "tried": len(distinct),
        **_best_of(rows[rows["step"] == rows["step"].min()], "first"),
        **_best_of(rows[rows["step"] == rows["step"].max()], "winner"),
        "usual_gap": (distinct["development"] - distinct["heldout"]).mean(),
    }


def _agent_run(folder: str) -> dict[str, object]:
    """The run starts from its baselines. Models that ran out of time when held out are left out."""
    listed = _read(f"{folder}/overall_results.csv")
    seen = _read(f"{folder}/interpretability_results.csv")
    unseen = _read(f"{folder}/interpretability_results_test.csv")
    timed_out = unseen["model"][unseen["error"].str.contains("wall-clock timeout", na=False)]
    models = seen.groupby("model", sort=False).agg(development=("passed", "mean"))
    models["heldout"] = unseen[~unseen["model"].isin(timed_out)].groupby("model")["passed"].mean()
    is_baseline = models.index.isin(listed["model_name"][listed["status"] == "baseline"])
    baselines, own = models[is_baseline].dropna(), models[~is_baseline].dropna()
    tied = own[comparable(own["development"]) == comparable(own["development"].max())]
    return {
        "run": folder.rpartition("/")[2],
        "tried": int((~is_baseline).sum()),
        **_best_of(baselines, "first"),
        **_best_of(own, "winner"),
        "usual_gap": (baselines["development"] - baselines["heldout"]).mean(),
        "tied": len(tied),
        "tied_heldout": tied["heldout"].mean(),
    }


def record() -> Tables:
    """A row for each run. Downloads what is not in the cache."""
    files = [name for name in INPUTS if name.startswith("capo/")]
    folders = dict.fromkeys(name.rpartition("/")[0] for name in INPUTS if name not in files)
    return {
        OPTIMISERS: pd.DataFrame(map(_optimiser_run, files)),
        AGENTS: pd.DataFrame(map(_agent_run, folders)),
    }


def _measures(runs: pd.DataFrame) -> pd.DataFrame:
    development = runs["winner_development"] - runs["first_development"]
    heldout = runs["winner_heldout"] - runs["first_heldout"]
    measures = {
        "development_gain_pp": development,
        "heldout_gain_pp": heldout,
        "inflation_pp": development - heldout,
        "luck_pp": runs["winner_development"] - runs["winner_heldout"] - runs["usual_gap"],
    }
    return 100 * pd.DataFrame(measures)


def summarise(records: Tables) -> Tables:
    """The optimisers' means with their standard errors, and each agent's run."""
    runs, agents, rows = records[OPTIMISERS], records[AGENTS], []
    for optimiser, some in [*runs.groupby("optimiser"), ("All", runs)]:
        measures = _measures(some)
        gained = measures[measures["development_gain_pp"] > 1e-8]
        rows.append(
            {
                "optimiser": optimiser,
                "runs": len(some),
                "median_tried": float(some["tried"].median()),
                "gained": len(gained),
                "gained_only_on_development": int((gained["heldout_gain_pp"] <= 1e-8).sum()),
                **measures.mean(),
                **measures.sem().rename(lambda name: name.replace("_pp", "_error")),
            }
        )
    inflation = _measures(agents)["inflation_pp"]
    return {
        "optimisers.csv": pd.DataFrame(rows),
        "agents.csv": agents.assign(inflation_pp=inflation),
    }
