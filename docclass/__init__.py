"""Search and classify documents; enrich catalogues from shops.

The names below, `docclass.spiders.ShopSpider` and `docclass.pipelines.MatchPipeline` are the public
interface. Each is imported on first use, so that a run loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "1.0.0"

if TYPE_CHECKING:
    pass

_HOMES = {
    "addon": ["Addon"],
    "errors": ["InputError"],
    "senders.configured": ["make_sender"],
    "senders.sender": ["GroupSender", "Problem", "Progress", "SelectiveSender", "Sender", "Summary"],
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'docclass' has no attribute '{name}'")
    return getattr(import_module(f"docclass.{_HOME_OF[name]}"), name)
