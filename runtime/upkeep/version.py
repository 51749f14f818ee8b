"""The release that is running."""

import sys
from pathlib import Path


def version() -> str:
    """From the name of its metadata's folder: importlib.metadata would cost the daemon memory."""
    found = (each for folder in sys.path for each in Path(folder).glob("inro-*.dist-info"))
    return next((each.stem.removeprefix("inro-") for each in found), "(not installed)")
