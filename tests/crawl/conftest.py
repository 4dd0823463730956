import pytest


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """A run from Python keeps its store in the working folder."""
    monkeypatch.chdir(tmp_path)
