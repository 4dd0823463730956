"""Real PostgreSQL and Redis servers on loopback, each in a folder of its own."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import need, wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, is_ready, log, stop=signal.SIGTERM, **options):
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        wait_until(lambda: process.poll() is not None or is_ready())
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.send_signal(stop)
        process.wait()


@contextmanager
def redis_server(folder):
    """Its URL and its process."""
    port, log = free_port(), folder / "redis.log"
    command = [need("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with serving(command, lambda: "Ready to accept" in log.read_text(), log, cwd=folder) as process:
        yield f"redis://127.0.0.1:{port}/0", process


@contextmanager
def postgres_server():
    """A function that makes an empty database and returns its URL."""
    import psycopg

    initdb = Path(need("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)))
    # pytest's own folders are closed to other users, and PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as name:
        folder, port, options = Path(name), free_port(), {"cwd": name}
        if os.geteuid() == 0:
            users = {each.pw_name for each in pwd.getpwall()}
            options["user"] = "postgres" if "postgres" in users else "nobody"
            shutil.chown(folder, options["user"])
        setup = "-D data -U docclass -A trust -E UTF8 --locale=C --no-sync"
        subprocess.run([initdb, *setup.split()], check=True, capture_output=True, **options)
        command = [initdb.resolve().with_name("postgres")]
        command += f"-D data -F -h 127.0.0.1 -p {port} -k {folder}".split()
        log, server = folder / "log", f"postgresql://docclass@127.0.0.1:{port}"

        def new_database(clauses=""):
            database = f"test_{secrets.token_hex(4)}"
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {database} {clauses}")
            return f"{server}/{database}"

        def is_ready():
            return "ready to accept" in log.read_text()

        with serving(command, is_ready, log, signal.SIGINT, **options):
            yield new_database
