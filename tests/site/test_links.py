import pytest

from false_progress.errors import CheckError
from false_progress.site.links import check_links


def site_with(markup):
    return {"sub/page.html": markup.encode(), "index.html": b'<h1 id="top">', "a b.csv": b""}


def test_each_fault_is_reported_and_no_sound_link_is():
    sound = ("../index.html#top", "../index.html?x=1", "../a%20b.csv", "#here", "https://a.test/")
    markup = "".join(f'<a href="{link}">' for link in (*sound, "gone.html", "lost.html"))
    with pytest.raises(CheckError) as raised:
        check_links(site_with(f'<p id="here">{markup}'))
    assert str(raised.value).splitlines()[1:] == [
        "  sub/page.html: 'gone.html' leads to no file of the site",
        "  sub/page.html: 'lost.html' leads to no file of the site",
    ]


@pytest.mark.parametrize(
    ("markup", "fault"),
    [
        ('<a href="../index.html#bottom">', "no anchor"),
        ('<a href="/index.html">', "no file"),
        ('<a href="../../index.html">', "no file"),
        ('<a href="">', "no file"),
        ('<img src="https://a.test/x.png">', "another host"),
        ('<script src="//a.test/x.js"></script>', "another host"),
        ('<p id="a"><p id="a">', "twice"),
    ],
)
def test_a_fault_fails_the_check(markup, fault):
    with pytest.raises(CheckError, match=fault):
        check_links(site_with(markup))
