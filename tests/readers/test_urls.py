from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docclass.documents.urls import Resolver, canonical

seeded = settings(derandomize=True, deadline=None, max_examples=400, database=None)
PAGE = "http://site.test/a/b.html?x=1"
hrefs = st.lists(
    st.sampled_from(
        [*"/?#&=;:%.\\ []@\t", "..", "//", "a", "B", "é", "%2e", "%2F", "%c3%a9", "file:", "FILE:///",
         "http://site.test", "https://", ":80", "utm_source=x", ";jsessionid=1"]
    ),
    max_size=8,
).map("".join)  # fmt: skip


def test_sessions_and_fragments_do_not_make_a_new_document():
    urls = ["/ato;jsessionid=AB12.n1?id=7#top", "/ato;jsessionid=CD34.n2?id=7", "/ato?id=8"]
    assert [canonical(f"http://a.test{url}") for url in urls] == [
        "http://a.test/ato?id=7", "http://a.test/ato?id=7", "http://a.test/ato?id=8",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("url", "same"),
    [
        ("HTTP://A.Test:80", "http://a.test/"),
        ("https://a.test:443/x/../y/./z", "https://a.test/y/z"),
        ("http://a.test/licitação 1.pdf", "http://a.test/licita%C3%A7%C3%A3o%201.pdf"),
        ("http://a.test/%7Eana/%c3%a9", "http://a.test/~ana/%C3%A9"),
        ("http://a.test/?utm_source=x&b=2&a=1&PHPSESSID=9", "http://a.test/?b=2&a=1"),
        ("http://pão.test/", "http://xn--po-sia.test/"),
        ("file://localhost/tmp/a b.txt", "file:///tmp/a%20b.txt"),
    ],
)
def test_spellings_of_one_address(url, same):
    assert canonical(url) == same


@pytest.mark.parametrize(
    "url",
    ["http://a.test/A", "http://a.test/a/", "http://a.test/a%2Fb", "http://a.test/?session_id=4"],
)
def test_what_may_select_content_is_kept(url):
    assert canonical(url) == url


@pytest.mark.parametrize(
    "href", ["mailto:a@b.test", "javascript:go()", "data:,x", "http://[", "http://a.test:x/"]
)
def test_links_that_cannot_be_followed(href):
    assert Resolver(PAGE).resolve(href) is None


def test_a_query_is_sent_in_the_encoding_of_its_page():
    assert Resolver(PAGE, encoding="cp1252").resolve("/é?q=é") == "http://site.test/%C3%A9?q=%E9"


def test_a_local_file_may_link_to_another():
    assert Resolver("file:///docs/a.html").resolve("b c.pdf") == "file:///docs/b%20c.pdf"


@seeded
@given(hrefs, st.none() | hrefs)
def test_links_of_a_web_page_are_canonical_and_stay_on_the_web(href, base):
    link = Resolver(PAGE, base).resolve(href)
    assert link is None or (link.startswith(("http://", "https://")) and canonical(link) == link)


@seeded
@given(st.lists(st.sampled_from(["a", "b.html", "-", "~x", ".", ".."]), min_size=1).map("/".join))
def test_the_quick_way_agrees_with_the_standard(path):
    for href in (path, f"/{path}", f"http://site.test/{path}", f"//other.test/{path}"):
        assert Resolver(PAGE).resolve(href) == canonical(urljoin(PAGE, href))
