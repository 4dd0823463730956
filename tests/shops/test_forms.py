import secrets
from urllib.parse import parse_qsl

import pytest
from shops.wines import NAMES, NOTHING, WINES, WineShop, enrich
from support import Reply, redirect

NEWSLETTER = '<form action="/join" method="post"><input type="text" name="email"></form>'


class TokenShop(WineShop):
    """Each token is good once, and only with the cookie that came with it."""

    def __init__(self, site, *, form_in_results=False, refusal=None, name="csrf"):
        super().__init__(site)
        self.form_in_results, self.name = form_in_results, name
        self.refusal = refusal or Reply("Forbidden", 403)
        self.tokens, self.refuse_next = set(), set()
        self.searches = 0
        site.pages |= {"/": self.home, "/find": self.find}

    def form(self):
        self.tokens.add(token := secrets.token_hex(3))
        hidden = f'<input type="hidden" name="{self.name}" value="{token}">'
        return f'{NEWSLETTER}<form action="/find" method="post">{hidden}<input name="termo"></form>'

    def home(self, call):
        return Reply(self.form(), headers={"Set-Cookie": "visitor=7"})

    def find(self, call):
        fields = dict(parse_qsl(call.body.decode()))
        self.searches += 1
        valid = fields[self.name] in self.tokens and call.headers["Cookie"] == "visitor=7"
        self.tokens.discard(fields[self.name])
        if not valid or self.searches in self.refuse_next:
            return self.refusal
        return self.form() * self.form_in_results + self.results(fields["termo"])


def test_a_form_without_a_token_is_fetched_once(site, tmp_path):
    shop = WineShop(site)
    hidden = '<input type="hidden" name="post_type" value="product">'
    site.pages["/"] = f'{NEWSLETTER}<form action="/search">{hidden}<input name="q"></form>'
    run = enrich(tmp_path, NAMES, form=f"{site.url}/")
    assert run.prices == list(WINES.values())
    assert len(site.asked) == len(shop.queries) + 1 == len(NAMES) + 1
    assert site.calls[-1].query["post_type"] == "product"


@pytest.mark.parametrize(("form_in_results", "requests"), [(False, 6), (True, 4)])
def test_each_row_gets_a_fresh_token(site, tmp_path, form_in_results, requests):
    TokenShop(site, form_in_results=form_in_results)
    run = enrich(tmp_path, NAMES[:3], form=f"{site.url}/")
    assert run.statuses == ["matched"] * 3
    assert len(site.asked) == requests
    assert "/join" not in site.asked


def test_a_token_that_does_not_look_like_one_is_learnt(site, tmp_path):
    shop = TokenShop(site, name="t")
    assert enrich(tmp_path, NAMES[:4], form=f"{site.url}/").statuses == ["matched"] * 4
    assert shop.searches == 5


def test_a_token_that_lasts_is_not_fetched_for_every_row(site, tmp_path):
    WineShop(site)
    hidden = '<input type="hidden" name="form_key" value="abc">'
    site.pages["/"] = f'<form action="/search">{hidden}<input name="q"></form>'
    enrich(tmp_path, NAMES, form=f"{site.url}/")
    assert site.asked.count("/") == 2


@pytest.mark.parametrize(
    "refusal", [Reply("Forbidden", 403), Reply("<p>Invalid CSRF token.</p>"), redirect("/")]
)
def test_a_refused_token_is_failed(site, tmp_path, refusal):
    shop = TokenShop(site, refusal=refusal)
    shop.refuse_next = {2, 3}
    run = enrich(tmp_path, NAMES[:3], form=f"{site.url}/")
    assert run.statuses == ["matched", "failed", "matched"]
    assert "token" in run.rows[1]["match_reason"]


@pytest.mark.parametrize(
    ("charset", "attributes"),
    [("iso-8859-1", ""), ("utf-8", 'accept-charset="ISO-8859-1"'), ("iso-8859-1", "method=post")],
)
def test_a_form_is_sent_in_its_own_encoding(site, tmp_path, charset, attributes):
    form = f'<form action="/s" {attributes}><input name="q"></form>'
    site.pages |= {"/": Reply(form, type=f"text/html; charset={charset}"), "/s": NOTHING}
    enrich(tmp_path, ["rosé"], form=f"{site.url}/")
    assert "q=ros%E9" in site.calls[-1].target + site.calls[-1].body.decode()


def test_a_page_with_no_search_form_says_so(site, tmp_path):
    site.pages["/"] = NEWSLETTER
    run = enrich(tmp_path, NAMES[:2], form=f"{site.url}/")
    assert run.statuses == ["failed"] * 2
    assert "no search form" in run.problems
    assert "/join" not in site.asked
