import pytest

from support.harness_logs import (
    SWE_IDS,
    board,
    read,
    refusal,
    swebench_report,
    warned,
    write,
    write_json,
)


def submission(root, name, resolved, split="verified"):
    path = root / "evaluation" / split / name / "results" / "results.json"
    return write_json(path, {"no_generation": [], "no_logs": [], "resolved": resolved})


def details(solved, total):
    return {f"acme__web-{n}": {"resolved": n < solved, "cost": 0.3} for n in range(total)}


def test_the_denominator_is_the_total_not_what_was_submitted(tmp_path):
    swebench_report(tmp_path / "org__a.run1.json", SWE_IDS[:3])
    swebench_report(tmp_path / "gpt-4.1.run1.json", SWE_IDS[:1], incomplete=SWE_IDS[1:])
    reading = read(tmp_path)
    assert board(reading) == pytest.approx({"org/a": 50, "gpt-4.1": 100 / 6})
    assert reading.snapshot.layout.tasks == ("acme/db-kit", "acme/web")
    assert reading.counts == {"missing scores counted as zero": 5}
    assert not reading.warnings


def test_submitted_ids_beyond_the_evaluated_set_are_no_items(tmp_path):
    for model in "ab":
        path = tmp_path / f"{model}.run.json"
        swebench_report(path, SWE_IDS[:1], ids=SWE_IDS[:2], submitted_ids=SWE_IDS)
    assert board(read(tmp_path)) == {"a": 50, "b": 50}


def test_lists_of_resolved_ids_need_the_list_of_all_ids(tmp_path):
    submission(tmp_path / "runs", "a", SWE_IDS[:3])
    submission(tmp_path / "runs", "b", [])
    assert "--item-list" in refusal(tmp_path / "runs")
    for ids in (
        write(tmp_path / "ids.txt", "\n".join(SWE_IDS)),
        write_json(tmp_path / "ids.json", SWE_IDS),
        swebench_report(tmp_path / "gold.run.json", SWE_IDS),
    ):
        reading = read(tmp_path / "runs", item_list=ids)
        assert board(reading) == {"a": 50, "b": 0}
        assert str(ids) in reading.inputs


def test_splits_are_not_mixed(tmp_path):
    for name, split in (("a", "verified"), ("b", "verified"), ("c", "lite")):
        submission(tmp_path, name, SWE_IDS[:3], split)
    ids = write(tmp_path / "ids.txt", "\n".join(SWE_IDS))
    assert "--filter" in refusal(tmp_path, item_list=ids)
    assert board(read(tmp_path, item_list=ids, filter="verified")) == {"a": 50, "b": 50}


def test_items_that_contradict_the_headline_are_warned_of(tmp_path):
    results = [
        {"name": "a", "resolved": 52.8, "per_instance_details": details(51, 500)},
        {"name": "b", "resolved": 65.0, "per_instance_details": details(325, 500)},
        {"name": "c", "resolved": 70.0},
    ]
    write_json(tmp_path / "site.json", {"leaderboards": [{"name": "bash", "results": results}]})
    reading = read(tmp_path)
    assert board(reading) == {"a": 10.2, "b": 65}
    assert len(reading.warnings) == 1
    assert warned(reading, "'a'", "10.2%", "52.8%")
    assert reading.counts == {"entries without item scores, left out": 1}


def test_details_take_their_model_from_the_entry_or_the_folder(tmp_path):
    write_json(tmp_path / "all.json", {"a": details(1, 4), "b": details(2, 4)})
    write_json(tmp_path / "c" / "per_instance_details.json", details(3, 4))
    assert board(read(tmp_path)) == {"a": 25, "b": 50, "c": 75}


def test_a_submission_with_details_and_a_list_is_one_run(tmp_path):
    for name in "ab":
        path = submission(tmp_path, name, ["acme__web-0"])
        write_json(path.parent.parent / "per_instance_details.json", details(2, 4))
    reading = read(tmp_path)
    assert board(reading) == {"a": 50, "b": 50}
    assert warned(reading, "50%", "25%")


@pytest.mark.parametrize(
    "names",
    [
        {"gpt-4.1.7": "gpt-4.1", "other.7": "other"},
        {"gpt-4.1": "gpt-4.1", "claude-3.5-sonnet": "claude-3.5-sonnet"},
        {"o3.2031-03-04": "o3", "glm-4.5.v2": "glm-4.5"},
    ],
)
def test_a_run_id_is_told_from_a_version(tmp_path, names):
    for stem in names:
        swebench_report(tmp_path / f"{stem}.json", SWE_IDS[:3])
    assert set(read(tmp_path).snapshot.models) == set(names.values())
