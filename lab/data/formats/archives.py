"""Zip and tar archives, unpacked once into the cache. Nothing is ever written outside it."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from lab.data import limits
from lab.data.formats import files
from lab.errors import DataError, quoted
from lab.progress import Progress, silent
from lab.storage import cache_entry, fingerprint, is_whole, seal, written_aside
from lab.visitors import is_visitors_own

ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")

DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    ValueError,
    NotImplementedError,
)
_Member = tuple[str, int, IO[bytes], float]  # name, size, contents, share of the archive done


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ENDINGS) and path.is_file()


def unpacked(archive: Path, progress: Progress = silent) -> Path:
    """The folder of an archive's files. An outer folder that holds them all is stepped into."""
    status = archive.stat()
    key = fingerprint(str(archive.resolve()), status.st_size, status.st_mtime_ns)
    folder = cache_entry("unpacked", key, private=is_visitors_own(archive.resolve()))
    if folder.exists() and not is_whole(folder):
        shutil.rmtree(folder, ignore_errors=True)
    if not folder.is_dir():
        try:
            with written_aside(folder) as draft:
                draft.mkdir()
                _unpack(archive, draft, progress)
                seal(draft)
        except DAMAGE as error:
            raise files.damaged(archive) from error
        except OSError as error:
            raise DataError(
                f"{quoted(archive.name)} could not be unpacked ({error.strerror or error}); "
                "check the file and the free space on the disk."
            ) from error
    inside = files.children(folder)
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def check_zip(path: Path, members: list[zipfile.ZipInfo], limit: int) -> None:
    """A zip file declares its sizes, and `zipfile` never reads past them."""
    size = sum(member.file_size for member in members)
    limits.check_unpacked(path.name, path.stat().st_size, size, limit)


def _unpack(archive: Path, folder: Path, progress: Progress) -> None:
    doing, packed, total = f"Unpacking {archive.name}", archive.stat().st_size, 0
    members = _zip_members if archive.suffix.lower() == ".zip" else _tar_members
    for count, (name, size, contents, share) in enumerate(members(archive), 1):
        total += size
        limits.check_unpacked(archive.name, packed, total, limits.ARCHIVE_BYTES)
        if count > limits.ARCHIVE_FILES:
            raise DataError(
                f"{quoted(archive.name)} has more than the limit of {limits.ARCHIVE_FILES:,} "
                "files; use a part of it."
            )
        target = folder.joinpath(*_parts_inside(archive, name))
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as output:
            while block := contents.read(files.BLOCK):
                output.write(block)
                progress(doing, share)


def _parts_inside(archive: Path, name: str) -> tuple[str, ...]:
    path = PureWindowsPath(name)  # takes either slash, and knows drives
    if path.anchor or any(part == ".." or PureWindowsPath(part).drive for part in path.parts):
        raise DataError(
            f"{quoted(archive.name)} would unpack {quoted(name)} outside its folder; "
            "pack the files again from inside their folder."
        )
    return path.parts


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as opened:
        members = [member for member in opened.infolist() if not member.is_dir()]
        check_zip(archive, members, limits.ARCHIVE_BYTES)
        for done, member in enumerate(members):
            try:
                contents = opened.open(member)
            except RuntimeError as error:
                raise DataError(
                    f"{quoted(archive.name)} has a password or an unusual compression; "
                    "unpack it yourself and use the folder."
                ) from error
            with contents:
                yield member.filename, member.file_size, contents, done / len(members)


def _tar_members(archive: Path) -> Iterator[_Member]:
    size = max(archive.stat().st_size, 1)
    with archive.open("rb") as packed, tarfile.open(fileobj=packed) as opened:
        for member in opened:
            if member.isdir():
                continue
            if not member.isfile() or (contents := opened.extractfile(member)) is None:
                raise DataError(
                    f"{quoted(archive.name)} holds a link or a device, {quoted(member.name)}, "
                    "which could lead outside its folder; pack plain files only."
                )
            yield member.name, member.size, contents, packed.tell() / size
