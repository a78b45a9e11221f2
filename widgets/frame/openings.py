"""Recorded pictures, shown while a model loads or is absent. `make openings` records them.

A file is named after its view and the settings that differ from the usual ones.
"""

import re
from pathlib import Path
from typing import Any

from lab.storage import fingerprint
from widgets.frame.packing import from_gzipped_json, to_gzipped_json
from widgets.frame.settings import Settings

FOLDER = Path(__file__).parents[1] / "openings"


def file_of(view: str, settings: Settings) -> Path:
    usual = type(settings)().computed()
    changed = {name: value for name, value in settings.computed().items() if value != usual[name]}
    if not changed:
        return FOLDER / f"{view}.json.gz"
    last_words = [re.findall("[a-z0-9]+", str(value).lower())[-1:] for value in changed.values()]
    hint = "-".join(word[:12] for words in last_words[:3] for word in words)
    return FOLDER / f"{view}+{hint}-{fingerprint(changed)[:8]}.json.gz"


def _stored(view: str, settings: Settings) -> dict[str, Any]:
    if not (file := file_of(view, settings)).is_file():
        return {}
    stored: dict[str, Any] = from_gzipped_json(file.read_bytes())
    # A setting that is newer than the recording has its default there.
    is_current = type(settings)().computed() | stored["settings"] == settings.computed()
    return stored if is_current else {}


def recorded(view: str, settings: Settings) -> dict[str, Any] | None:
    """The view's recorded data, if it was recorded for these very settings."""
    return _stored(view, settings).get("data")


def recorded_details(view: str, settings: Settings) -> dict[str, Any]:
    """The answers, by question, that were recorded with the picture."""
    return dict(_stored(view, settings).get("details", {}))


def record(view: str, settings: Settings, data: dict[str, Any], details: dict[str, Any]) -> Path:
    file = file_of(view, settings)
    file.parent.mkdir(exist_ok=True)
    stored = {"settings": settings.computed(), "data": data, "details": details}
    file.write_bytes(to_gzipped_json(stored))
    return file
