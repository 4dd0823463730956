"""The `docclass` command: `scrapy`, with docclass loaded, in any folder."""

import os
import sys
from io import TextIOWrapper
from pathlib import Path

from scrapy.cmdline import execute
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy.utils.project import get_project_settings

from docclass import __version__, addon


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        # Results may have letters that the terminal has not.
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:] in (["--version"], ["version"]):
        print(f"docclass {__version__}")
        return
    if not closest_scrapy_cfg():
        os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "docclass.settings")
    # Dotted paths in the config may name modules that lie beside it.
    sys.path.append(str(Path.cwd()))
    settings = get_project_settings()
    addon.install(settings)
    settings.set("COMMANDS_MODULE", "docclass.commands", "cmdline")
    execute(sys.argv, settings)
