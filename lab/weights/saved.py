"""The runs in the user's data folder, which every view offers. Listing them needs no torch."""

import json
from contextlib import suppress
from pathlib import Path

from lab.storage import kept_folder


def runs_folder() -> Path:
    return kept_folder("runs")


def all_runs() -> list[Path]:
    """The latest first, with those that were cut off before their first checkpoint."""
    found = []
    for record in runs_folder().glob("[!.]*/run.json"):
        with suppress(OSError):  # it has just been deleted
            found.append((record.parent.stat().st_mtime_ns, record.parent))
    return [folder for _, folder in sorted(found, reverse=True)]


def saved_runs() -> list[Path]:
    """Those that have trained weights."""
    return [
        each for each in all_runs() if (each / "checkpoint.safetensors").is_file() or _is_kept(each)
    ]


def _is_kept(folder: Path) -> bool:
    """A model that was trained in a view is written whole, and has no checkpoint."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return bool(json.loads((folder / "run.json").read_bytes())["made"]["in_memory"])
    return False
