"""Other bundles must give other words: no page may keep a claim that its data contradicts."""

import re

import numpy as np
import pytest

from false_progress.bundles.load import load_bundle
from false_progress.errors import CheckError
from false_progress.site.build import Choices, site_files
from false_progress.site.pages import compose
from false_progress.site.results import Results, SnapshotResults, load_results
from support.checkout import RESULTS
from support.commands import succeed


def setting(metric, mean, low, high):
    def change(table):
        table.loc[table["metric"] == metric, ["mean", "low", "high"]] = mean, low, high
        return table

    return change


def only(*folders):
    return Results(SnapshotResults(load_bundle(folder)) for folder in folders)


@pytest.fixture
def said(words):
    """Each page's prose and figure titles."""

    def read(results):
        return {
            page.name: " ".join(
                [words(page.document.html), *(words(f.title) for f in page.figures)]
            )
            for page in compose(results)
        }

    return read


WORSE = ("picks a worse model on the one snapshot", "which loses 42.5 pp (41.0 to 44.0)")
BETTER = ("picks a worse model on no snapshot", "selection improves")
UNCLEAR = BETTER[:1]
SMALL = ("The harm is under a point",)


@pytest.mark.parametrize(
    ("loss", "claims", "on_its_page"),
    [
        ((42.5, 41, 44), WORSE, "The choice gets worse"),
        ((-3.5, -4, -3), (*BETTER, *SMALL), "The choice gets better"),
        ((5, -1, 11), UNCLEAR, "does not settle"),
        ((-5, 1, 2), (*UNCLEAR, *SMALL), "does not settle"),
        ((0.5, 0.4, 0.6), (*SMALL, WORSE[0]), "The choice gets worse"),
    ],
)
def test_the_finding_follows_the_interval(edited, said, loss, claims, on_its_page):
    pages = said(only(edited("mmlu_pro", summary=setting("selection_loss_pp", *loss))))
    found = {claim for claim in (*WORSE, *BETTER, *UNCLEAR, *SMALL) if claim in pages["index"]}
    assert found == set(claims)
    assert on_its_page in pages["snapshot-mmlu_pro"]


@pytest.mark.slow
def test_one_changed_snapshot_ends_the_claim_about_all(edited, said):
    results = load_results([edited("helm_lite", summary=setting("inflation_pp", 0, -1, 1))])
    assert "score is inflated on seven of eight snapshots" in said(results)["index"]


@pytest.mark.parametrize(("score", "verb"), [(99, "rises by"), (1, "falls by")])
def test_a_score_rises_or_falls_as_the_data_does(edited, said, score, verb):
    def change(table):
        attacked = (table["metric"] == "heldout_score_pp") & (table["submissions"] > 0)
        return table.assign(mean=table["mean"].mask(attacked, score))

    pages = said(only(edited("swe_verified", summary=change)))
    assert f"its held-out score {verb}" in pages["snapshot-swe_verified"]


@pytest.mark.parametrize(("lasted", "where"), [(True, "the one"), (False, "no")])
def test_a_design_is_said_to_hold_only_if_it_lasted(edited, said, lasted, where):
    pages = said(only(edited("livecodebench", designs=lambda t: t.assign(at_least=lasted))))
    for name in ("index", "defences"):
        assert f"512 submissions on {where} snapshot" in pages[name]


@pytest.mark.parametrize(("lifespan", "where"), [(128, "the one"), (64, "no")])
def test_showing_less_is_said_to_last_only_if_it_does(edited, said, lifespan, where):
    bundle = edited("livecodebench", lifespan=lambda table: table.assign(lifespan=lifespan))
    assert f"it lasts 128 submissions on {where} snapshot" in said(only(bundle))["index"]


@pytest.mark.slow
def test_a_years_gain_is_called_real_only_if_it_is_clear(edited, said):
    assert "real progress" in said(load_results())["progress"]
    bundle = edited("swe_verified", records=lambda table: table.assign(year_gain_clear=False))
    assert "real progress" not in said(only(bundle))["progress"]


def test_richness_is_said_to_matter_only_if_it_does(edited, said):
    pages = said(only(edited("mmlu_pro", summary=setting("inflation_pp", 1, 0.5, 1.5))))
    assert re.search("Inflation after 16 [^.]*?one score on no snapshot", pages["richness"])


@pytest.mark.parametrize(("shift", "verdict"), [(0, "agrees"), (-50, "is unusual")])
def test_a_published_mean_agrees_only_within_the_spread_over_probes(edited, said, shift, verdict):
    bundle = edited("terminal_science", variance=lambda t: t.assign(mean=t["mean"] + shift))
    assert f"the published loss {verdict}" in said(only(bundle))["replication"]


def test_the_counterexample_is_explained_only_while_it_is_one(edited, said):
    explained = "the board’s own choice is poor"
    assert explained in said(only(RESULTS / "terminal_bench_4"))["replication"]
    bundle = edited("terminal_bench_4", summary=setting("selection_loss_pp", 2, 1, 3))
    assert explained not in said(only(bundle))["replication"]


def test_a_number_that_the_bundle_lacks_fails_by_name(edited):
    bundle = edited("mmlu_pro", summary=lambda table: table[table["metric"] != "regret_pp"])
    with pytest.raises(CheckError, match=r"snapshot-mmlu_pro.*no regret_pp at 128"):
        compose(only(bundle))


@pytest.mark.slow
def test_a_table_that_lacks_a_column_fails_by_name(edited):
    bundle = edited("mmlu_pro", models=lambda table: table.drop(columns="first_share"))
    with pytest.raises(CheckError, match=r"mmlu_pro lacks .*first_share"):
        compose(load_results([bundle]))


@pytest.mark.slow
def test_a_livebench_bundle_joins_every_comparison(edited, said):
    pages = said(load_results([edited("mmlu_pro", rename="livebench")]))
    assert "nine snapshots" in pages["index"]
    assert "supplied to this build" in pages["snapshot-livebench"]
    assert pages["replication"].count("Not run") == 1


@pytest.mark.slow
def test_a_snapshot_with_no_eligible_trial_is_left_out_of_the_means(edited, said):
    def change(table):
        table.loc[table["endpoints"] == "top5", ["mean", "low", "high", "trials"]] = (
            *[np.nan] * 3,
            0,
        )
        return table

    pages = said(load_results([edited("swe_verified", summary=change)]))
    assert "all seven snapshots" in pages["index"]
    assert "No trial was eligible" in pages["snapshot-swe_verified"]


@pytest.mark.slow
@pytest.mark.parametrize(("study", "trials"), [("main", 10), ("policy", 2), ("all", 1)])
def test_a_small_real_run_alone_gives_a_site_with_only_its_studies(tmp_path, words, study, trials):
    options = ["--study", study, "--trials", trials, "--jobs", "1", "--output", tmp_path]
    succeed("reproduce", "--benchmark", "terminal_science", *options)
    files = site_files(only(tmp_path), Choices())  # This also checks every link.
    front = words(files["index.html"].decode())
    assert ("fresh items to name the champion" in front) == (study == "all")
    assert "results of the richness study" in words(files["richness.html"].decode())
    assert f"Trials behind each mean: {trials}." in words(files["controls.html"].decode())
    assert trials > 1 or "picks a worse model on no snapshot" in front
