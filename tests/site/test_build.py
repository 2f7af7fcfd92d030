"""What goes into a build, and how one fails."""

import shutil

import pytest

from false_progress.cli import main
from false_progress.errors import CheckError, InputError
from false_progress.site import build, pages
from false_progress.site.publish import publish
from false_progress.site.results import load_results
from support.checkout import RESULTS


@pytest.fixture
def content(tmp_path, monkeypatch):
    """Write the only pages of a site."""
    (tmp_path / "content").mkdir()
    monkeypatch.setattr(pages, "resource", lambda name: tmp_path / name)
    monkeypatch.setattr(build, "example_report_files", dict)
    monkeypatch.setattr(build.cache, "cached", lambda function, *sources: function)
    monkeypatch.setattr(build.explorer, "vega", str)

    def write(**texts):
        for name, text in {"snapshot": "# A snapshot", "data": "# Data", **texts}.items():
            (tmp_path / "content" / f"{name}.md").write_text(text, encoding="utf-8")

    return write


@pytest.fixture
def earlier(tmp_path):
    publish({"index.html": b"earlier"}, tmp_path / "site")
    return tmp_path / "site"


def test_a_given_bundle_replaces_its_snapshots_and_the_rest_stay(edited):
    mine = edited("swe_verified")
    results = load_results([mine.parent, mine, RESULTS])
    assert [one.name for one in results] == [one.name for one in load_results()]
    assert [one.bundle.path for one in results if one.supplied] == [mine.resolve()]


def test_two_bundles_for_one_snapshot_are_refused(edited, tmp_path):
    mine = edited("swe_verified")
    with pytest.raises(InputError, match="both bundles for swe_verified"):
        load_results([mine, shutil.copytree(mine, tmp_path / "again")])


def test_a_wrong_hash_in_any_given_folder_exits_1_and_keeps_the_site(edited, earlier, capsys):
    sound, changed = edited("mmlu_pro"), edited("swe_verified")
    with (changed / "summary.csv").open("ab") as file:
        file.write(b"\n")
    assert main(["site", "--results", str(sound), str(changed), "--output", str(earlier)]) == 1
    assert "summary.csv has SHA-256" in capsys.readouterr().err
    assert (earlier / "index.html").read_bytes() == b"earlier"


def test_a_bare_folder_is_not_taken_for_results(tmp_path, capsys):
    assert main(["site", str(tmp_path)]) == 2
    assert "--results or --output" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# T\n[gone](gone.md)", "gone.html"),
        ("{# #}\n# T\n{{ no_such_number }}", "no_such_number"),
        ("{# #}\n# T\n{{ results[0].at('inflation_pp', 3).mean }}", "at 3 submissions"),
        ("{# #}\n# T\n{{ results[0].table('models.csv')['no_such_column'] }}", "no_such_column"),
        ("{# #}\n# T\n{{ figure('no-such-figure') }}", "no-such-figure"),
        ("{# #}\n# T\n{% if %}", "index.md"),
    ],
)
def test_a_faulty_page_is_named_and_the_site_is_kept(content, earlier, text, cause):
    content(index=text)
    with pytest.raises(CheckError, match=cause):
        build.build_site(earlier, [], build.Choices())
    assert (earlier / "index.html").read_bytes() == b"earlier"


def test_a_plain_page_passes_through_unharmed_and_joins_the_navigation(content, earlier, words):
    code = 'f"{{x}}" {% if %} {# c #} <NAME> "a" -- $HOME/$USER'
    content(index="# Front", extra=f"# Extra\n\n<NAME> {{{{ x }}}}\n\n```\n{code}\n```")
    build.build_site(earlier, [], build.Choices())
    assert f"<NAME> {{{{ x }}}} {code}" in words(
        (earlier / "extra.html").read_text(encoding="utf-8")
    )
    assert b'<a href="extra.html">Extra</a>' in (earlier / "index.html").read_bytes()
