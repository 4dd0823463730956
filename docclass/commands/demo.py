"""`docclass demo`."""

import shlex
import shutil
import sys
import threading
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from docclass.commands._base import PlainCommand
from docclass.errors import InputError


class Command(PlainCommand):
    def syntax(self) -> str:
        return "[FOLDER] [--serve]"

    def short_desc(self) -> str:
        return "Crawl a small bundled site and two wine shops, and leave the files to play with"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--serve",
            action="store_true",
            help="keep the demo's site and shops up until Ctrl-C, so that its config can be rerun",
        )

    def execute(self, args: list[str], opts: Namespace) -> None:
        from rich.console import Console

        from docclass.demo.folder import DEFAULT, fill_folder, make_folder, ports_of
        from docclass.demo.servers import serving
        from docclass.demo.tour import tour

        if len(args) > 1:
            raise InputError("Name one folder, or none. Quote a name that has spaces.")
        earlier = [Path(name) for name in args or (".", DEFAULT) if ports_of(Path(name))]
        is_new = not (opts.serve and earlier)
        folder = make_folder(args[0] if args else None) if is_new else earlier[0]
        with serving(folder, ports_of(folder)) as ports:
            if is_new:
                fill_folder(folder, ports)
                tour(folder, Console(markup=False, highlight=False))
                print(_next_steps(folder))
            if opts.serve:
                for name, port in ports.items():
                    print(f"Serving {name} at http://127.0.0.1:{port}/")
                print("Crawl them from another terminal. Ctrl-C stops them.", flush=True)
                with suppress(KeyboardInterrupt):
                    threading.Event().wait()


def _next_steps(folder: Path) -> str:
    # After `make demo`, the command is in a virtual environment that is not on PATH.
    script = shutil.which("docclass", path=Path(sys.executable).parent)
    program = "docclass" if shutil.which("docclass") or not script else shlex.quote(script)
    return f"""
The files are yours to play with: docclass.toml, wines.csv, website/ and stock/.

   cd {shlex.quote(str(folder))}
   {program} demo --serve   # serve the site and shops again, to rerun a crawl
   {program} serve          # settle the doubtful pairs in your browser

Open the reports in a browser:

   {(folder / "notices.html").absolute().as_uri()}
   {(folder / "report.html").absolute().as_uri()}
"""
