import pytest

from support.harness_logs import board, helm_entries, helm_run, read, refusal, warned, write_json
from support.harness_logs import helm_entry as entry
from support.harness_logs import helm_stat as stat


def two_models(root, entries, **fields):
    for model in "ab":
        helm_run(root, model, entries, **fields)
    return root


def test_a_later_entry_without_stats_does_not_erase_the_score(tmp_path):
    entries = [*helm_entries([1, 0]), entry("id0"), entry("id1", stat("num_tokens", 70))]
    reading = read(two_models(tmp_path, entries))
    assert list(reading.snapshot.scores[0]) == [1, 0]
    assert reading.counts == {"entries merged into their instance": 4}


def test_the_test_split_is_read_without_perturbed_copies(tmp_path):
    typos = {"name": "typos"}
    entries = [
        *helm_entries([1, 0]),
        entry("id0", stat("exact_match", 0, perturbation=typos), perturbation=typos),
        *(entry(name, stat("exact_match", 1, "valid")) for name in ("id8", "id9")),
    ]
    stats = [stat("exact_match", 0.1, perturbation=typos), stat("exact_match", 0.5)]
    reading = read(two_models(tmp_path, entries, stats=stats))
    assert board(reading) == {"a": 50, "b": 50}
    assert reading.counts == {"perturbed copies left out": 2, "rows of another split, left out": 4}
    assert not reading.warnings
    assert board(read(tmp_path, filter="valid"))["a"] == 100


def test_trials_are_averaged_and_an_absent_mean_is_missing(tmp_path):
    entries = [*helm_entries([1, 1, None]), entry("id0", stat("exact_match", 0), trial=1)]
    reading = read(two_models(tmp_path, entries))
    assert list(reading.snapshot.scores[0]) == [0.5, 1]
    assert reading.counts["items dropped for missing scores"] == 1


def test_scenarios_count_equally_and_restarting_ids_are_different_items(tmp_path):
    two_models(tmp_path, helm_entries([1, 1]), subject="law")
    two_models(tmp_path, helm_entries([1, 1]), subject="art")
    two_models(tmp_path, helm_entries([0, 0], "f1_score"), scenario="qa")
    reading = read(tmp_path)
    assert board(reading)["a"] == 50
    assert len(set(reading.snapshot.keys)) == 6
    assert "f1_score for 'qa:subject=law'" in reading.choices["metric"]


def test_instances_with_one_text_share_a_key(tmp_path):
    keys = read(
        two_models(tmp_path, helm_entries([1, 0, 1]), texts=["x  y", "z", "x y"])
    ).snapshot.keys
    assert keys[0] == keys[2] != keys[1]


def test_an_unknown_metric_is_asked_for(tmp_path):
    entries = [entry(name, stat("style", 0.5), stat("runtime", 0.1)) for name in "xy"]
    assert "has 'runtime', 'style'" in refusal(two_models(tmp_path, entries))
    assert board(read(tmp_path, metric="style"))["a"] == 50


def test_a_summary_that_differs_is_warned_of(tmp_path):
    two_models(tmp_path, helm_entries([1, 0]), stats=[stat("exact_match", 0.75)])
    assert warned(read(tmp_path), "50%", "75%", "stats.json")


def test_the_link_to_the_latest_suite_is_not_a_second_run(tmp_path):
    two_models(tmp_path / "v1", helm_entries([1, 0]))
    try:
        (tmp_path / "latest").symlink_to(tmp_path / "v1")
    except OSError:
        pytest.skip("needs symbolic links")
    reading = read(tmp_path)
    assert (reading.counts, reading.warnings) == ({}, ())


def several_metrics(split="test", **scores):
    return [entry(f"{split}{n}", *(stat(m, s, split) for m, s in scores.items())) for n in (0, 1)]


def test_a_group_has_its_own_main_metric_and_split(tmp_path):
    entries = several_metrics("valid", exact_match=0, f1_score=0.5) + several_metrics(f1_score=1)
    reading = read(two_models(tmp_path, entries, scenario="natural_qa_closedbook"))
    assert board(reading)["a"] == 50
    assert "the others: 'exact_match'" in reading.choices["metric"]


def test_an_unknown_group_is_asked_about_unless_a_schema_lies_beside_it(tmp_path):
    two_models(tmp_path, several_metrics(exact_match=0, f1_score=0.5), scenario="own")
    assert "has 'exact_match', 'f1_score'" in refusal(tmp_path)
    group = {"name": "own", "environment": {"main_name": "f1_score", "main_split": "test"}}
    write_json(tmp_path / "schema.json", {"run_groups": [group]})
    assert board(read(tmp_path))["a"] == 50


def test_metrics_that_agree_need_no_choice(tmp_path):
    entries = several_metrics(exact_match=0.5, quasi_exact_match=0.5, num_tokens=9)
    assert board(read(two_models(tmp_path, entries, scenario="own")))["a"] == 50


def test_a_main_metric_that_items_lack_leaves_a_doubt(tmp_path):
    helm_run(tmp_path, "a", helm_entries([1, 0]), scenario="lex_glue")
    helm_run(tmp_path, "b", helm_entries([1, 1]), scenario="lex_glue")
    assert "'classification_macro_f1'" in read(tmp_path).doubts[0]
    assert not read(tmp_path, metric="exact_match").doubts


def test_a_main_metric_that_is_an_error_needs_the_option(tmp_path):
    two_models(tmp_path, helm_entries([0.5, 0], "bits_per_byte"), scenario="the_pile")
    assert "--lower-is-better" in refusal(tmp_path)
