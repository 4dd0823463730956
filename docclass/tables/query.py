"""The result of a SQL query as a table."""

import re
from dataclasses import replace
from pathlib import Path

from docclass.errors import InputError
from docclass.tables.reading import table_of
from docclass.tables.table import Table

_READ_ONLY = {"sqlite": "PRAGMA query_only = ON", "postgresql": "SET TRANSACTION READ ONLY"}


def is_database_url(source: str) -> bool:
    return re.match(r"(?!https?:|file:)[\w+]+://", source) is not None


def read_query(database_url: str, sql: str | None) -> Table:
    """Run `sql` in a transaction that is never committed, and where possible cannot write."""
    from sqlalchemy import NullPool, create_engine, make_url
    from sqlalchemy.exc import SQLAlchemyError

    if not sql:
        raise InputError('A database catalogue needs sql, such as "SELECT id, name FROM products".')
    name = "The catalogue's database"
    try:
        url = make_url(database_url)
        name = url.set(query={}).render_as_string(hide_password=True)
        if url.drivername in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg")
        # SQLite would create the file that a misspelt path names.
        if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
            raise InputError(f"{name}: no such file. The working folder is {Path.cwd()}.")
        with create_engine(url, poolclass=NullPool).connect() as connection:
            if read_only := _READ_ONLY.get(connection.dialect.name):
                connection.exec_driver_sql(read_only)
            result = connection.execution_options(no_parameters=True).exec_driver_sql(sql)
            columns = tuple(result.keys())
            if repeated := [column for column in columns if columns.count(column) > 1]:
                raise InputError(f"sql gives two columns named '{repeated[0]}'. Rename one by AS.")
            return replace(table_of(name, result.mappings()), columns=columns)
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"{name} needs a database driver: {error}. Install it.") from None
    except (SQLAlchemyError, ValueError) as error:
        cause = str(getattr(error, "orig", None) or error).splitlines()[0]
        raise InputError(f"{name}: the query failed: {cause}") from None
