"""Templates and static files, read in a way that also works from a zipped egg."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader

from docclass.web import wording
from docclass.web.offers import BANDS

_FILTERS = (
    "counted", "day", "duration", "figures", "label", "moment", "money", "picture", "pieces",
    "place", "title_of", "web_link",
)  # fmt: skip


@cache
def asset(name: str, folder: str = "data") -> str:
    return files("docclass.web").joinpath(folder).joinpath(name).read_text("utf-8")


@cache
def environment() -> Environment:
    made = Environment(
        loader=FunctionLoader(lambda name: asset(name, "templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters.update({name: getattr(wording, name) for name in _FILTERS})
    made.filters["number"] = "{:,}".format
    made.globals["BANDS"] = [label for _, label in BANDS]
    return made
