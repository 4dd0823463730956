"""`docclass serve`: the browser pages."""

import os
import signal
import socket
import sys
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from threading import Thread

from docclass.commands._base import PlainCommand
from docclass.errors import InputError

DEFAULT_PORT = 8765
_HOST = "127.0.0.1"
_LAST_PORT = 65535


class Command(PlainCommand):
    def syntax(self) -> str:
        return "[options]"

    def short_desc(self) -> str:
        return "Search, review matches and see past runs in a browser"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--port", type=int, help=f"default: {DEFAULT_PORT}, or a free one if that is taken"
        )
        parser.add_argument("--no-open", action="store_true", help="do not open a browser")

    def execute(self, args: list[str], opts: Namespace) -> None:
        # Scrapy imports every command's module, whichever command is run.
        import uvicorn

        from docclass.web.app import make_app
        from docclass.web.workspace import Workspace

        if args:
            raise InputError(
                f"serve takes no '{args[0]}'. For another store, give -s DOCCLASS_STORE=PATH."
            )
        assert self.settings is not None
        with (
            _listen(opts.port) as listener,
            closing(Workspace(self.settings, opts.set)) as workspace,
            suppress(KeyboardInterrupt),
        ):
            # However the server ends, the runs that it started must be stopped.
            for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
                if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                    signal.signal(getattr(signal, name), signal.default_int_handler)
            address = f"http://{_HOST}:{listener.getsockname()[1]}{workspace.root}/"
            print(f"docclass is at {address}", flush=True)
            print("Keep this address to yourself. Ctrl-C stops the server.", file=sys.stderr)
            if not opts.no_open and _has_desktop():
                Thread(target=webbrowser.open, args=[address], daemon=True).start()
            config = uvicorn.Config(
                make_app(workspace),
                log_level="error",
                # Its lines would hold the token.
                access_log=False,
                proxy_headers=False,
                ws="none",
                lifespan="off",
                timeout_graceful_shutdown=3,
            )
            uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_HOST, DEFAULT_PORT))
    elif not 0 <= port <= _LAST_PORT:
        raise InputError(f"--port {port}: give a number up to {_LAST_PORT}, or 0 for any free one.")
    try:
        return socket.create_server((_HOST, port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"--port {port}: {cause}. Give another, or 0 for any free one.") from None


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    graphical = sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))
    return graphical and sys.stdout.isatty()
