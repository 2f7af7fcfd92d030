"""What `site` makes of a page and of the results that it is given, and how it fails."""

import json
import shutil
from pathlib import Path

import pytest

from support.checkout import CHECKOUT, CONTENT, RESULTS, SNAPSHOTS
from support.commands import refusal, succeed

FIXTURES = Path(__file__).parents[1] / "fixtures"
TEMPLATE = "{# A template. #}\n# Title\n\n"


def read(name):
    return Path("site", name).read_text(encoding="utf-8")


def article(name):
    return read(f"{name}.html").partition("<article>")[2].partition("</article>")[0]


@pytest.fixture
def earlier(content):
    """A site from an earlier build, which must survive the test."""
    Path("site").mkdir()
    shutil.copy(CHECKOUT / "site" / ".gitignore", "site")
    Path("site/index.html").write_text("earlier")
    yield
    assert read("index.html") == "earlier"


def test_a_given_bundle_replaces_its_snapshots_and_the_rest_stay(write_pages, edited, words):
    mine = edited("swe_verified", models=lambda table: table[:1])
    write_pages(
        index=TEMPLATE + "{% for one in results if one.supplied %}{{ one.name }}{% endfor %}"
    )
    succeed("site", "--results", mine.parent, mine, RESULTS)
    assert words(article("index")) == "Title swe_verified"
    for bundle in SNAPSHOTS:
        source = mine if bundle.name == mine.name else bundle
        assert read(f"data/{bundle.name}-models.csv") == (source / "models.csv").read_text("utf-8")


def test_a_report_of_each_format_gets_its_page(write_pages, words):
    write_pages(supplied=(CONTENT / "supplied.md").read_text("utf-8"), explorer="# Explorer")
    reports = [FIXTURES / name for name in ("report-v1", "v2/report", "v3/report")]
    succeed("site", "--results", *reports)
    for report, page in zip(reports, sorted(Path("site").glob("supplied-*.html")), strict=True):
        saved, text = json.loads((report / "report.json").read_bytes()), words(read(page.name))
        assert " ".join(saved["verdict"]["headline"].split()) in text
        assert f"for a budget of {saved['budget']} submissions" in text
    assert "Cap 2 submissions" in text
    assert "gain_needed_pp" in read(f"data/{page.stem}-designs.csv")


def test_two_bundles_for_one_snapshot_are_refused(edited, earlier):
    mine = edited("swe_verified")
    message = refusal("site", "--results", mine, shutil.copytree(mine, "again"))
    assert "both bundles for swe_verified" in message


def test_a_wrong_hash_in_any_given_folder_exits_1(edited, earlier):
    sound, changed = edited("mmlu_pro"), edited("swe_verified")
    with (changed / "summary.csv").open("ab") as file:
        file.write(b"\n")
    assert "summary.csv has SHA-256" in refusal("site", "--results", sound, changed, code=1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("content", "unexpected extra argument"),
        ("--output site/index.html", "is a file"),
        ("--results site", "lies inside"),
        ("--repository-url javascript:alert(1)", "plain web address"),
    ],
)
def test_bad_usage_is_refused(words, cause, earlier):
    assert cause in refusal("site", *words.split())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Just text.", "# Title"),
        ("# Title\n" r"$\nosuchcommand{x}$", "nosuchcommand"),
        (TEMPLATE + "{{ no_such_number }}", "no_such_number"),
        (TEMPLATE + "{{ results[0].at('inflation_pp', 3).mean }}", "at 3 submissions"),
        (TEMPLATE + "{{ results[0].table('models.csv')['no_such_column'] }}", "no_such_column"),
        (TEMPLATE + "{{ [] | span }}", "do not hold"),
        (TEMPLATE + "{% set x = 'nan' %}{{ [1, x | float] | span }}", "do not hold"),
        (TEMPLATE + "{% set x = 'inf' %}{{ x | float | pp }}", "do not hold"),
        (TEMPLATE + "{{ figure('no-such-figure') }}", "no-such-figure"),
        (TEMPLATE + "{% if %}", "index.md"),
    ],
)
def test_a_faulty_page_is_named(write_pages, earlier, text, cause):
    write_pages(index=text)
    assert cause in refusal("site", code=1)


def test_each_broken_link_is_reported_and_no_sound_one_is(write_pages, earlier):
    sound = ["data.html#data", "data.html?x=1", "CITATION%2Ecff", "#title", "https://a.test/"]
    lost = ["gone.html", "/index.html", "../index.html", ""]
    links = "".join(f'<a href="{link}"></a>' for link in (*sound, *lost, "data.html#bottom"))
    loads = '<img src="https://a.test/x.png"><script src="//a.test/x.js"></script>'
    write_pages(index=f'{TEMPLATE}<p id="a"></p><p id="a"></p>{links}{loads}')
    assert refusal("site", code=1).split("\n  index.html: ")[1:] == [
        "the anchor #a is there twice",
        *(f"{link!r} leads to no file of the site" for link in lost),
        "'data.html#bottom' leads to no anchor of data.html",
        "https://a.test/x.png would be loaded from another host",
        "//a.test/x.js would be loaded from another host\n",
    ]


def test_a_plain_page_passes_through_unharmed_and_joins_the_navigation(write_pages, words):
    code = 'f"{{x}}" {% if %} {# c #} <NAME> "a" -- $HOME/$USER'
    prose = "<NAME> {{ x }} costs $5 or $6."
    links = "[a](data.md) [b](data.md#data) [c](https://example.org/a.md)"
    write_pages(extra=f"# Extra\n\n{prose}\n\n`$A$B`\n\n```\n{code}\n```\n\n{links}")
    succeed("site")
    assert f"{prose} $A$B {code}" in words(article("extra"))
    assert "<math" not in article("extra")
    for address in ("data.html", "data.html#data", "https://example.org/a.md"):
        assert f'href="{address}"' in article("extra")
    assert '<a href="extra.html">Extra</a>' in read("index.html")


def test_formulas_and_tables_need_no_inline_style_and_prose_is_labelled_for_phones(write_pages):
    maths = r"\begin{aligned} a &= b \\ c &= \textcolor{red}{d} \end{aligned}"
    head = "| a | `b` | c |\n|---|---|---|\n"
    write_pages(
        formula=f"# F\n\n$$\n{maths}\n$$",
        numbers=f"# N\n\n| a | b | c |\n|---|--:|--:|\n| {'name ' * 20}| 1 | 2 |",
        prose=f"# P\n\n{head}| 1 | 2 | 3 |\n\n{head}| 4 | {'word ' * 20}| 5 |\n| 6 | 7 | 8 |",
    )
    succeed("site")
    formula, numbers, prose = map(article, ("formula", "numbers", "prose"))
    assert ("<math" in formula, " style=" in formula + numbers) == (True, False)
    assert '[data-style="color:' in read("assets/site.css")
    assert ('<td class="right">' in numbers, "data-column" in numbers) == (True, False)
    assert prose.count("<td>") == 3
    for column, text in (("a", "4"), ("b", "word"), ("c", "5"), ("a", "6"), ("c", "8")):
        assert f'<td data-column="{column}">{text}' in prose


MARKUP = "<b>a|b</b> *c* [d](e) $f$ `g` &amp; \\"
WORDED = {
    "name": MARKUP,
    "(-0.04) | number(1)": "0.0",
    "(-0.19) | number(1)": "−0.2",
    "1234.56 | number(1)": "1,234.6",
    "[0, 0.00001, 0.004, 0.88] | map('percent') | listing": "0%, 0.1%, 0.4% and 88%",
    "[0.99999, 1] | map('percent') | listing": "99.9% and 100%",
    "[7.84, -0.19, 2] | span('pp')": "−0.2 to 7.8 pp",
    "[1.01, 1.02] | span('pp')": "1.0 pp",
    "measures.false_winner.text(0.88, 0.836, 0.92)": "88.0% (83.6 to 92.0)",
    "some_of(6, 6)": "all six snapshots",
    "some_of(5, 6)": "five of six snapshots",
    "some_of(0, 6)": "none of the six snapshots",
    "some_of(2, 2)": "both snapshots",
    "some_of(1, 1)": "the one snapshot",
    "some_of(0, 1)": "no snapshot",
}


def test_a_templates_values_stay_text_and_its_numbers_are_worded(write_pages, words):
    rows = "".join(f"| {{{{ {expression} }}}} |\n" for expression in WORDED)
    write_pages(index=f"{TEMPLATE}{{% set name = {MARKUP!r} %}}\n| x |\n|---|\n{rows}")
    succeed("site")
    assert [words(row) for row in article("index").split("<tr>")[2:]] == list(WORDED.values())
