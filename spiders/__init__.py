"""The spiders of both jobs. `ShopSpider` is the base of a source written in Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .shop import ShopSpider

__all__ = ["ShopSpider"]


def __getattr__(name: str) -> Any:
    # A crawl of documents should not pay for loading the other job.
    if name != "ShopSpider":
        raise AttributeError(f"module 'docclass.spiders' has no attribute '{name}'")
    from .shop import ShopSpider

    return ShopSpider
