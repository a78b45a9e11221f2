"""Where the lab keeps its files, and how it writes them so that none is left half done."""

import errno
import hashlib
import json
import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

from lab.visitors import visitor_folder, visitor_has_files

_SEAL = ".whole"
_OPEN_FILES_ARE_HELD = sys.platform == "win32"
_PATIENCE_SECONDS = 30  # a scanner reads the whole of a checkpoint

_Given = ParamSpec("_Given")
_Result = TypeVar("_Result")


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again. It may not exist yet."""
    return _user_folder("cache") / name


def cache_entry(name: str, key: str, *, private: bool | None = None) -> Path:
    """The place of one thing in a cache folder. What is `private` to a visitor of a shared server
    lies in their folder, and goes with it, unless the common cache already has the same.

    Where the caller cannot tell, it is private if the visitor has any uploads or runs.
    """
    common, visitor = cache_folder(name) / key, visitor_folder()
    is_private = visitor_has_files() if private is None else private
    return (
        visitor / "cache" / name / key if visitor and is_private and not common.exists() else common
    )


def kept_folder(name: str) -> Path:
    """A folder for the user's own things, such as uploads. It may not exist yet."""
    return (visitor_folder() or _user_folder("data")) / name


def _user_folder(kind: str) -> Path:
    if home := os.environ.get("TRANSFER_LAB_HOME"):
        return Path(home).expanduser().resolve() / kind
    import platformdirs

    find = platformdirs.user_cache_path if kind == "cache" else platformdirs.user_data_path
    return find("transfer-lab", appauthor=False)


def fingerprint(*parts: object) -> str:
    """A short, stable name for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@contextmanager
def written_aside(target: Path) -> Iterator[Path]:
    """Yield a free path beside `target`. The file or folder made there replaces it on success.

    A folder never replaces another: the one that was finished first stays.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = _beside(target)
    try:
        yield draft
        patiently(_put_in_place, draft, target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            with suppress(OSError):  # it would hide the error that left the draft here
                draft.unlink()


def _put_in_place(draft: Path, target: Path) -> None:
    try:
        draft.replace(target)
    except OSError:
        if not (draft.is_dir() and target.is_dir()):
            raise
        if not any(target.iterdir()):  # Windows does not replace even an empty folder
            target.rmdir()
            draft.replace(target)


def _beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex[:12]}.part{path.suffix}")


def remove_folder(folder: Path) -> None:
    """Whole or not at all. Windows would delete all but the files that are open or mapped, and
    refuses to rename a folder that has any."""
    shutil.rmtree(folder.rename(_beside(folder)), ignore_errors=True)


def patiently(
    change: Callable[_Given, _Result], *arguments: _Given.args, **options: _Given.kwargs
) -> _Result:
    """Rename, replace or delete something. Windows refuses while any program has it open, as a
    virus scanner has each new file, so there this tries again for a while."""
    deadline, pause = time.monotonic() + _PATIENCE_SECONDS, 0.01
    while True:
        try:
            return change(*arguments, **options)
        except Exception as error:
            if not (_OPEN_FILES_ARE_HELD and _is_held(error)) or time.monotonic() > deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 1)


def _is_held(error: Exception) -> bool:
    if isinstance(error, OSError):  # a held file also stays in its folder after it is deleted
        return error.errno in (errno.EACCES, errno.ENOTEMPTY)
    return bool(re.search(r"\(os error (5|32|33)\)", str(error)))  # from safetensors, in Rust


def seal(folder: Path) -> None:
    """Record how much a finished cache folder holds, for `is_whole`."""
    (folder / _SEAL).write_bytes(_measure(folder))


def is_whole(folder: Path) -> bool:
    """False if it was never sealed, or if a crash or a cleaner has since cut or removed a file."""
    try:
        return (folder / _SEAL).read_bytes() == _measure(folder)
    except OSError:
        return False


def is_cut_short(folder: Path) -> bool:
    """For what is costly to get again, so that a folder with no seal is not held against it."""
    return (folder / _SEAL).exists() and not is_whole(folder)


def _measure(folder: Path) -> bytes:
    sizes = [
        os.stat(f"{parent}/{name}").st_size  # noqa: PTH116 (Path is slow over 100,000 files)
        for parent, _, names in os.walk(folder)
        for name in names
        if not name.startswith(".")
    ]
    return f"{len(sizes)} files, {sum(sizes)} bytes\n".encode()
