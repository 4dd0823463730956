"""One shop's keys, as typed in a `[shops.NAME]` table or after `-a`."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from docclass.validation import Encoding, Options

WAYS = ("search", "form", "listing", "sitemap")


def _web_address(value: str) -> str:
    parts = urlsplit(value.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a whole address, starting with https://")
    return value.strip()


def _template(value: str) -> str:
    if "{query}" not in value:
        raise ValueError("put {query} where the words go, as in https://shop.example/s?q={query}")
    if "{query}" in urlsplit(value).netloc:
        raise ValueError("{query} cannot be part of the host name")
    return value


def _one_or_more(value: object) -> object:
    return [value] if isinstance(value, str) else value


Address = Annotated[str, AfterValidator(_web_address)]
Seconds = Annotated[float, Field(ge=0)]


class ShopOptions(Options):
    # The dotted path of a ShopSpider class.
    spider: str | None = None
    search: Annotated[Address, AfterValidator(_template)] | None = None
    form: Address | None = None
    # Addresses, or the paths of saved price lists.
    listing: Annotated[tuple[str, ...], BeforeValidator(_one_or_more)] = ()
    sitemap: Address | None = None
    browser: bool = False
    encoding: Encoding | None = None
    selectors: dict[str, str] = {}
    delay: Seconds = 5.0
    max_interval: Seconds | None = None
    timeout: Annotated[float, Field(gt=0)] | None = None
    max_objects: Annotated[int, Field(ge=1)] | None = None

    @property
    def way(self) -> str | None:
        return next((way for way in WAYS if getattr(self, way)), None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(ways := [way for way in WAYS if getattr(self, way)]) > 1:
            raise ValueError(f"give only one of {' and '.join(ways)}.")
        return self
