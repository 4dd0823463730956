"""What docclass's commands share: a message and an exit status in place of a traceback."""

import sys
from abc import abstractmethod
from argparse import Namespace

from scrapy.commands import ScrapyCommand

from docclass.errors import InputError


def refuse(command: ScrapyCommand, error: InputError) -> None:
    print(f"docclass: {error}", file=sys.stderr)
    command.exitcode = error.exit_status


class PlainCommand(ScrapyCommand):
    """A command that does not crawl in its own process."""

    requires_crawler_process = False

    @abstractmethod
    def execute(self, args: list[str], opts: Namespace) -> None: ...

    def run(self, args: list[str], opts: Namespace) -> None:
        try:
            self.execute(args, opts)
        except InputError as error:
            refuse(self, error)
        except KeyboardInterrupt:
            self.exitcode = 1


# Scrapy makes a command of every such class that a module here defines.
PlainCommand.__module__ = "docclass.commands"
