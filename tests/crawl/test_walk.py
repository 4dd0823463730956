import os
import random
from collections import Counter

import pytest
from support import Reply, Site, page, redirect

from docclass import ClassifierSearch, Location, PatternStorage, SearchManager, Storage, train
from docclass.documents.frontier import Frontier


def search(start, query="needle", **options):
    manager = SearchManager(start, query, **{"delay": 0, **options})
    found = manager.run()
    return sorted(answer.location.url for answer in found), manager.summary


def paths(site, urls):
    return [url.removeprefix(site.url) for url in urls]


@pytest.mark.parametrize(("height", "expected"), [(0, "/"), (1, "/ /a"), (2, "/ /a /b")])
def test_height_counts_links(site, height, expected):
    site.pages = {"/": page("needle", "/a"), "/a": page("needle", "/b"), "/b": page("needle", "/c")}
    found, summary = search(site.url, height=height)
    assert paths(site, found) == sorted(site.asked) == expected.split()
    assert summary.complete


def test_base_after_long_styles(site):
    style = "<style>" + "p { color: red }\n" * 400 + "</style>"
    site.pages = {
        "/a/b.html": f'<html><head>{style}<base href="/docs/"></head><a href="x.html">x</a>',
        "/docs/x.html": page("needle"),
    }
    assert paths(site, search(site.url + "/a/b.html")[0]) == ["/docs/x.html"]


def test_session_ids_and_fragments_are_one_document(site):
    links = ["/ato;jsessionid=AB12.n1?id=7#top", "/ato;jsessionid=CD34.n2?id=7", "/ato?id=8"]
    site.pages = {"/": page("", *links), "/ato": page("needle")}
    assert paths(site, search(site.url)[0]) == ["/ato?id=7", "/ato?id=8"]


def test_a_redirect_into_an_excluded_path_is_not_followed(site):
    site.pages = {"/": page("", "/ir/1"), "/ir/1": redirect("/classificados/1")}
    _, summary = search(site.url, exclude="/classificados/")
    assert site.asked == ["/", "/ir/1"]
    assert not summary.problems


def test_a_page_found_again_higher_up_has_its_links_followed(site):
    site.pages = {
        "/": page("", "/a", "/d"),
        "/a": page("", "/b"),
        "/b": page("", "/c"),
        "/d": Reply(page("", "/c"), wait=1),
        "/c": page("needle", "/e"),
        "/e": page("needle"),
    }
    assert paths(site, search(site.url, height=3)[0]) == ["/c", "/e"]
    assert set(Counter(site.asked).values()) == {1}


def test_redirects_to_one_page_report_it_once(site):
    site.pages = {"/": page("", "/1", "/2", "/doc"), "/doc": page("needle", "/next")}
    site.pages |= {"/1": redirect("/doc"), "/2": redirect("/doc"), "/next": page("needle")}
    assert paths(site, search(site.url)[0]) == ["/doc", "/next"]


def test_a_redirect_loop_is_named(site):
    site.pages = {"/": page("", "/1", "/2"), "/1": redirect("/2"), "/2": redirect("/1")}
    _, summary = search(site.url)
    assert [problem.kind for problem in summary.problems] == ["failed", "failed"]


def test_a_web_page_never_opens_a_local_file(site, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("needle")
    site.pages = {"/": page("", secret.as_uri(), "/hop"), "/hop": redirect(secret.as_uri())}
    assert search([site.url], include=tmp_path.as_uri())[0] == []


def test_other_hosts_are_left_alone_unless_included(site):
    with Site({"/a.pdf": page("needle"), "/b": page("needle")}) as other:
        site.pages = {"/": page("", other.url + "/a.pdf", "/hop")}
        site.pages["/hop"] = redirect(other.url + "/b")
        found, summary = search(site.url)
        assert (found, other.calls) == ([], [])
        assert [("`include`" in problem.message) for problem in summary.problems] == [True, True]
        assert search(site.url, include=other.url)[0] == [other.url + "/a.pdf", other.url + "/b"]


def test_a_start_that_has_moved_is_followed(site):
    with Site({"/": page("", "/a"), "/a": page("needle")}) as new:
        site.pages = {"/": redirect(new.url + "/", 301)}
        assert search(site.url)[0] == [new.url + "/a"]


def test_include_narrows_and_exclude_wins(site):
    links = ["/docs/a", "/docs/old/b", "/blog/c", "/DOCS/d"]
    site.pages = {"/": page("", *links)} | dict.fromkeys(links, page("needle"))
    found, _ = search(site.url, storage=PatternStorage(["/docs/"], ["old"]))
    assert paths(site, found) == ["/DOCS/d", "/docs/a"]


def test_own_storage_sets_the_order(site):
    class Backwards(Storage):
        def accepts(self, location):
            return not location.url.endswith("3")

        def priority(self, location):
            return ord(location.url[-1])

    site.pages = {"/": page("", "/1", "/2", "/3", "/4")}
    search(site.url, storage=Backwards(), delay=0.01)
    assert site.asked == ["/", "/4", "/2", "/1"]


def test_focus_visits_the_links_of_relevant_pages_first(site):
    wine, law = "grape harvest vineyard cellar", "court ruling appeal statute"
    search_wine = ClassifierSearch(train([wine, law] * 5, ["wine", "law"] * 5), labels=["wine"])
    others = [f"/{number}" for number in range(20)]
    site.pages = dict.fromkeys([*others, "/deep"], page(law))
    site.pages |= {"/": page(law, "/wine", *others), "/wine": page(wine, "/deep", "/19")}
    search(site.url, search_wine, focus=True, delay=0.05)
    assert {"/deep", "/19"} < set(site.asked[:8])
    assert len(site.asked) == len(set(site.asked)) == 23


def test_a_dead_link_is_reported_and_a_dead_start_fails_the_run(site):
    site.pages = {"/": page("needle", "/gone")}
    _, summary = search(site.url)
    assert summary.complete
    assert [(p.subject, p.message) for p in summary.problems] == [
        (site.url + "/gone", "the server answered 404")
    ]
    assert not search(site.url + "/gone")[1].complete


def test_nofollow_and_noindex(site):
    site.pages = {
        "/": page("", "/hidden", "/closed"),
        "/hidden": Reply(page("needle", "/a"), headers={"X-Robots-Tag": "noindex"}),
        "/closed": '<meta name="robots" content="nofollow">' + page("needle", "/b"),
        "/a": page("needle"),
    }
    assert paths(site, search(site.url)[0]) == ["/a", "/closed"]
    assert "/b" not in site.asked


def test_a_folder_is_walked_whole_and_not_left(tmp_path):
    inside, outside = tmp_path / "in", tmp_path / "out"
    (deep := inside / "a/b/c/d").mkdir(parents=True)
    outside.mkdir()
    (outside / "x.txt").write_text("needle")
    (deep / "São João #1.txt").write_text("needle")
    (inside / "index.html").write_text(page("", "../out/x.txt", "a/"))
    (deep / "loop").symlink_to(inside)
    (deep / "self").symlink_to("self")
    (inside / "elsewhere").symlink_to(outside)
    os.mkfifo(inside / "pipe")
    found, summary = search(inside, height=1)
    assert found == [(deep / "São João #1.txt").as_uri()]
    named = {problem.subject.rpartition("/")[2] for problem in summary.problems}
    assert named == {"elsewhere", "pipe", "self"}
    assert len(search(inside, include=outside.as_uri())[0]) == 2


def test_patterns_do_not_see_the_folders_above_the_start(tmp_path):
    (folder := tmp_path / "drafts" / "all" / "drafts").mkdir(parents=True)
    (folder / "a.txt").write_text("needle")
    (folder.parent / "b.txt").write_text("needle")
    assert search(folder.parent, exclude="drafts")[0] == [(folder.parent / "b.txt").as_uri()]


@pytest.mark.parametrize("seed", range(200))
def test_any_order_of_replies_reaches_what_breadth_first_does(seed):
    rng = random.Random(seed)
    names = [str(number) for number in range(25)]
    links = {name: rng.sample(names, rng.randint(0, 3)) for name in names}
    hops = {name: rng.choice(names[:20]) for name in names[20:]}
    top = rng.randint(1, 6)
    expected, level = {"0"}, {"0"}
    for _ in range(top):
        level = {hops.get(link, link) for name in level for link in links[name]}
        expected |= level

    frontier = Frontier(top, lambda location: True)
    waiting, read = [Location("0", top)], []
    frontier.add(waiting[0])
    while waiting:
        url = waiting.pop(rng.randrange(len(waiting))).url
        if url in hops:
            waiting += frontier.redirect(Location(url, frontier.height(url)), hops[url])
            url = hops[url]
        if frontier.claim(url):
            read.append(url)
            waiting += frontier.follow(Location(url, frontier.height(url)), links[url])
    assert sorted(read) == sorted(expected)
