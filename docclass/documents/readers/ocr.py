"""Reading scanned pages with the Tesseract program."""

import os
import shutil
import subprocess

from docclass.errors import InputError

MAX_SECONDS_A_PAGE = 120


def check_ocr(languages: str) -> None:
    """Raise InputError unless Tesseract can read `languages`, such as "eng+por"."""
    if shutil.which("tesseract") is None:
        raise InputError(
            "OCR needs the tesseract program, which is not on PATH. Install it with "
            "`apt install tesseract-ocr` or `brew install tesseract`."
        )
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True)
    installed = [name for name in listing.stdout.splitlines()[1:] if name != "osd"]
    for language in languages.split("+"):
        if language not in installed:
            raise InputError(
                f"ocr = '{languages}': Tesseract has no language '{language}'. Choose from "
                f"{', '.join(installed)}, joined by '+', or install it by its three-letter code, "
                "as in `apt install tesseract-ocr-por`."
            )


def recognise(image: bytes, languages: str, dpi: int) -> str | None:
    """The text in an image, or None if Tesseract failed."""
    try:
        result = subprocess.run(
            ["tesseract", "stdin", "stdout", "-l", languages, "--dpi", str(dpi)],
            input=image,
            capture_output=True,
            check=True,
            timeout=MAX_SECONDS_A_PAGE,
            # There is already a worker on each core.
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return result.stdout.decode("utf-8", "replace")
