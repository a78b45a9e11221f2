"""The Python side of the data picker: list the named sets, keep an upload, preview a source."""

import hashlib
import re
from pathlib import Path
from typing import Any

from lab.errors import DataError
from lab.progress import Progress
from lab.storage import kept_folder, written_aside
from lab.visitors import visitor_folder
from widgets.frame import visiting
from widgets.frame.questions import Answer
from widgets.frame.registry import Registry

MOST_UPLOAD_BYTES = 200 * 10**6  # upload.js refuses more before sending it
_VECTORS = (".vec", ".bin")


def picker_answers(registry: Registry) -> dict[str, Answer]:
    """A view that shows `dataPicker` adds these to its `_answers`."""
    return {
        "data-sets": _data_sets,
        "own-files": _own_files,
        "upload": _upload,
        "preview": lambda question, progress: _preview(registry, question, progress),
    }


def _data_sets(_: Any, progress: Progress) -> list[dict[str, Any]]:
    from lab.data.fetching.catalogue import listing

    return [each for each in listing() if each["available"] or not visitor_folder()]


def _own_files(_: Any, progress: Progress) -> list[dict[str, str]]:
    """A visitor's uploads, newest first, as a visitor cannot type a path. Pastes and word vectors
    are left out."""
    files = visiting.uploads() if visitor_folder() else []
    files = [each for each in files if each.stem != "pasted" and each.suffix not in _VECTORS]
    files.sort(key=lambda each: -each.stat().st_mtime)
    return [{"name": each.name, "path": str(each)} for each in files]


def _upload(question: dict[str, Any], progress: Progress) -> str:
    """Keep the file under its own name, in a folder named for its content, so that links last."""
    content = question["bytes"]
    if len(content) > MOST_UPLOAD_BYTES:
        raise DataError("An upload may have 200 MB at most: give the file's path instead.")
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", question["name"])[-60:].strip(". ") or "upload"
    target = kept_folder("uploads") / hashlib.sha256(content).hexdigest()[:16] / name
    try:
        if not target.exists():
            visiting.check_upload(len(content))
            with written_aside(target) as draft:
                draft.write_bytes(content)
    except OSError as error:
        raise DataError(f"The upload could not be kept ({error.strerror}): make room.") from error
    return str(target)


def _preview(registry: Registry, question: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """The preview and the source as one string, or else a doubt and the options that settle it."""
    from lab.data.choices import Doubt, with_choices
    from lab.data.formats.files import ENCODINGS
    from lab.data.formats.readers import starts_with_data
    from lab.data.labelled.columns import ColumnError
    from lab.data.notices import for_apps
    from lab.data.preview import preview

    visiting.check_source(question["source"])
    choices = question["choices"]
    if question.get("pasted") and starts_with_data(Path(registry.source(question["source"]))):
        choices = {"header": "no"} | choices  # unlike a file, a paste often has no header
    source = with_choices(question["source"], **choices)
    try:
        try:
            found = preview(registry.source(source), progress=progress)
        except Doubt as error:
            if question["kind"] == "unlabelled" and error.role in ("label", "task", "decimal"):
                source = with_choices(source, label="none")
                found = preview(registry.source(source), progress=progress)
            elif question["kind"] == "corpus" and error.role != "text":  # it needs no other column
                found = preview(registry.source(source), progress=progress, task="text")
            else:
                raise
    except ColumnError as error:
        if error.role == "join":  # no menu asks for it alone
            raise
        return {"problem": error.problem, "role": error.role, "columns": list(error.columns)}
    except Doubt as error:
        return {"doubt": for_apps(str(error)), "role": error.role, "options": list(error.options)}
    if encoding := found["settled"].get("encoding"):
        encoding["titles"] = {name: f"{name} ({about})" for name, about in ENCODINGS.items()}
    has_buttons = {each["notice"] for each in found["suspects"]}
    notices = [for_apps(notice) for notice in found["notices"] if notice not in has_buttons]
    return {**found, "notices": notices, "source": source}
