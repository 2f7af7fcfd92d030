import pytest

from false_progress.errors import CheckError
from false_progress.pages.markdown import convert, literally, maths_rules


def body(text, **options):
    return convert(f"# Title\n\n{text}", **options).html


def test_formulas_become_mathml_whose_styles_move_to_the_stylesheet():
    html = body("$$\n\\begin{aligned} a &= b \\\\ c &= \\textcolor{red}{d} \\end{aligned}\n$$")
    assert "<math" in html
    assert " style=" not in html
    assert any("color:" in rule for rule in maths_rules(html))


def test_a_formula_that_does_not_parse_is_named():
    with pytest.raises(CheckError, match="nosuchcommand"):
        body(r"$\nosuchcommand{x}$")


def test_prices_and_shell_variables_are_not_formulas():
    assert "<math" not in body("It costs $5 or $6.\n\n`$A$B`\n\n```sh\necho $A$B\n```")


def test_column_alignment_is_a_class():
    html = body("| a |\n|--:|\n| 1 |")
    assert '<td class="right">' in html
    assert "style=" not in html


def test_only_a_table_of_prose_has_its_cells_labelled_for_phones():
    head = "| a | `b` | c |\n|---|---|---|\n"
    html = body(f"{head}| 1 | 2 | 3 |\n\n{head}| 4 | {'word ' * 20}| 5 |\n| 6 | 7 | 8 |")
    assert html.count("<td>") == 3
    for column, text in (("a", "4"), ("b", "word"), ("c", "5"), ("a", "6"), ("c", "8")):
        assert f'<td data-column="{column}">{text}' in html
    assert "data-column" not in body(f"| a | b | c |\n|---|--:|--:|\n| {'name ' * 20}| 1 | 2 |")


@pytest.mark.parametrize(
    ("link", "address"),
    [
        ("guide.md", "guide.html"),
        ("guide.md#files", "guide.html#files"),
        ("example/report.md", "example/report.md"),
        ("https://example.org/a.md", "https://example.org/a.md"),
    ],
)
def test_only_links_to_pages_are_rewritten(link, address):
    assert f'href="{address}"' in body(f"[x]({link})")


def test_a_value_stays_text_in_a_table_cell(words):
    name = "<b>a|b</b> *c* [d](e) $f$ `g` &amp; \\"
    html = body(f"| x |\n|---|\n| {literally(name)} |", allow_html=True)
    assert words(html) == f"Title x {name}"


def test_a_page_needs_a_title():
    with pytest.raises(CheckError, match="# Title"):
        convert("Just text.")
