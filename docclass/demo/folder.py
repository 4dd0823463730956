"""The folder that a demo leaves behind. Nothing that exists is ever written over."""

import json
from collections.abc import Mapping
from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import count
from pathlib import Path
from string import Template

from docclass.errors import InputError

DEFAULT = "docclass-demo"
_PORTS_FILE = ".demo-ports.json"


def make_folder(asked: str | None) -> Path:
    """The empty folder that was asked for, or else one with a name that is not taken."""
    names = (f"{DEFAULT}-{number}" if number > 1 else DEFAULT for number in count(1))
    folder = Path(asked or next(name for name in names if not Path(name).exists())).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Name a new folder, or none.")
        (folder / _PORTS_FILE).touch()
    except OSError as error:
        raise InputError(f"Cannot use {folder}: {error.strerror}. Name another folder.") from None
    return folder


def fill_folder(folder: Path, ports: Mapping[str, int]) -> None:
    _copy(files("docclass.demo") / "data", folder)
    config = folder / "docclass.toml"
    config.write_text(Template(config.read_text("utf-8")).substitute(ports), "utf-8")
    (folder / _PORTS_FILE).write_text(json.dumps(ports))


def ports_of(folder: Path) -> dict[str, int]:
    """The ports that this folder's config was written for; none if it is not a demo's."""
    try:
        return dict(json.loads((folder / _PORTS_FILE).read_bytes()))
    except (OSError, ValueError):
        return {}


def _copy(source: Traversable, target: Path) -> None:
    """By content, as the package may be zipped or read-only."""
    if source.is_dir():
        target.mkdir(exist_ok=True)
        for child in source.iterdir():
            _copy(child, target / child.name)
    else:
        target.write_bytes(source.read_bytes())
