import pytest

from docclass import SearchManager


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """A run from Python keeps its store in the working folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def night(site):
    """One run: what it reported, as "change path"."""

    def run(searches="needle", **options):
        site.calls.clear()
        manager = SearchManager(site.url, searches, **{"delay": 0, "remember": True, **options})
        run.answers = manager.run()
        run.summary = manager.summary
        return sorted(f"{a.change} {a.location.url.removeprefix(site.url)}" for a in run.answers)

    return run
