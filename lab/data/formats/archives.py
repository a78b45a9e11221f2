"""Zip and tar archives, unpacked once into the cache. Nothing is ever written outside it."""

import io
import lzma
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path, PureWindowsPath
from typing import IO, Any, cast

from lab.data import limits
from lab.data.formats import files
from lab.errors import DataError, quoted
from lab.progress import Progress, silent
from lab.storage import cache_entry, fingerprint, is_whole, seal, written_aside
from lab.visitors import is_visitors_own

ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")

DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError, ValueError)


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
        except RuntimeError as error:
            raise DataError(
                f"{quoted(archive.name)} has a password or an unusual compression; "
                "unpack it yourself and use the folder."
            ) from error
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
    """The members are checked one by one, just before each is written."""
    packed, total, count = archive.stat().st_size, 0, 0

    def checked(name: str, size: int) -> str:
        nonlocal total, count
        total, count = total + size, count + 1
        limits.check_unpacked(archive.name, packed, total, limits.ARCHIVE_BYTES)
        limits.check_files(archive.name, count, "use a part of it")
        path = PureWindowsPath(name)  # takes either slash, and knows drives
        if path.anchor or any(part == ".." or PureWindowsPath(part).drive for part in path.parts):
            raise DataError(
                f"{quoted(archive.name)} would unpack {quoted(name)} outside its folder; "
                "pack the files again from inside their folder."
            )
        if (folder / path.as_posix()).exists():
            raise DataError(f"{quoted(archive.name)} holds {quoted(name)} twice; rename one.")
        return path.as_posix()

    def plain_name(member: tarfile.TarInfo) -> str:
        if not member.isfile():
            raise DataError(
                f"{quoted(archive.name)} holds a link or a device, {quoted(member.name)}, "
                "which could lead outside its folder; pack plain files only."
            )
        return checked(member.name, member.size)

    with io.BufferedReader(_Watched(archive, progress), files.BLOCK) as stream:
        if archive.suffix.lower() != ".zip":
            with tarfile.open(fileobj=stream) as tar:
                for entry in (each for each in tar if not each.isdir()):
                    (file := folder / plain_name(entry)).parent.mkdir(parents=True, exist_ok=True)
                    with file.open("wb") as out:  # its bytes alone, with no owner, mode or time
                        shutil.copyfileobj(cast(IO[bytes], tar.extractfile(entry)), out)
            return
        with zipfile.ZipFile(stream) as opened:
            check_zip(archive, opened.infolist(), limits.ARCHIVE_BYTES)
            for member in opened.infolist():
                if not member.is_dir():
                    member.filename = checked(member.filename, member.file_size)
                    opened.extract(member, folder)


class _Watched(io.FileIO):
    """An archive that reports as it is read, so that Stop works within one large member too."""

    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(path)
        self.path, self.progress, self.size, self.done = path, progress, path.stat().st_size, 0

    def readinto(self, buffer: Any) -> int:
        self.progress(f"Unpacking {self.path.name}", min(1, self.done / max(self.size, 1)))
        self.done += (count := super().readinto(buffer))
        return count
