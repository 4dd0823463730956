"""Checking the certificate of a server that results are sent to."""

import ssl
from functools import cache
from pathlib import Path

from docclass.errors import InputError


# Loading the system's certificates is slow, and a run may have hundreds of recipients.
@cache
def verifying_context(ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file and Path(ca_file).expanduser())
    except OSError as error:
        raise InputError(
            f"ca_file '{ca_file}' cannot be read ({error.strerror}). Give a PEM certificate file."
        ) from None
