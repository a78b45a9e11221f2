"""Files as bytes and as text, whatever their compression, encoding and line ends."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lab.data import limits
from lab.data.notices import Advice, Notices
from lab.errors import DataError, quoted
from lab.progress import Progress, silent

BLOCK = 1 << 18
_JUDGED_BYTES = 1 << 23  # an English file's first accent may come late

_COMPRESSED: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY|\x17rE)": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ABOUT_THE_DATA = re.compile(r"(read_?me|licen[cs]e|copying|copyright)(\.\w+)?", re.IGNORECASE)
_CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini", "__pycache__")

# What spreadsheets and editors write. With rarer ones in the field, short files are misjudged.
ENCODINGS = {
    "utf-8": "Unicode",
    "utf-8-sig": "Unicode, with a mark",
    "utf-16": "Unicode",
    "utf-16-le": "Unicode",
    "utf-16-be": "Unicode",
    "utf-32": "Unicode",
    "cp1252": "Western",
    "mac-roman": "Western, Mac",
    "cp850": "Western, DOS",
    "cp1250": "Central European",
    "iso8859-2": "Central European, ISO",
    "cp1257": "Baltic",
    "cp1254": "Turkish",
    "cp1258": "Vietnamese",
    "cp1251": "Cyrillic",
    "mac-cyrillic": "Cyrillic, Mac",
    "koi8-r": "Cyrillic, KOI8",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "euc_jis_2004": "Japanese, EUC",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
}
# It would win for many English files with a few accents, which are nearly always in cp1252.
_GUESSED = ["ascii", *(name for name in ENCODINGS if name != "cp850")]
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class _Metered(io.RawIOBase):
    """Unpacked bytes, counted against a limit and reported as progress."""

    def __init__(self, path: Path, packed: io.BufferedReader, limit: int, progress: Progress):
        self.path, self.packed, self.limit, self.progress = path, packed, limit, progress
        self.size, self.count = path.stat().st_size, 0
        start = packed.peek(16)
        self.stream: Any = packed
        for mark, unpack in _COMPRESSED.items():
            if re.match(mark, start):
                self.stream = unpack(packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self.stream.readinto(buffer)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise damaged(self.path) from error
        self.count += count
        limits.check_unpacked(self.path.name, self.size, self.count, self.limit)
        self.progress(f"Reading {self.path.name}", self.packed.tell() / max(self.size, 1))
        return count


@contextmanager
def open_bytes(path: Path, limit: int, progress: Progress = silent) -> Iterator[io.BufferedReader]:
    """The contents of a plain, gzip, bzip2 or xz file, of at most `limit` bytes."""
    try:
        limits.check_size(path.name, path.stat().st_size, limit)
        packed = path.open("rb")
    except OSError as error:
        raise unreadable(path, error) from error
    with packed:
        yield io.BufferedReader(_Metered(path, packed, limit, progress), BLOCK)


def read_blocks(
    path: Path,
    limit: int,
    encoding: str | None = None,
    notices: Notices | None = None,
    progress: Progress = silent,
) -> Iterator[str]:
    """The text of a file in pieces of bounded size, with every line end as "\\n"."""
    notices = notices or Notices()
    used = _checked_encoding(encoding) if encoding else _encoding_of(path, limit, _JUDGED_BYTES)
    if "encoding" not in notices.settled or used != "utf-8":  # of many files, name the odd one's
        notices.settle("encoding", used, ENCODINGS)
    advice = f"if its letters look wrong, {Advice.ENCODING}"
    if not encoding and not used.startswith("utf"):
        notices.add(f"Text that is not UTF-8 was read as {used}; {advice}.")
    not_text = f"{quoted(path.name)} is not a text file in {used}; save it as UTF-8 text or CSV."
    with open_bytes(path, limit, progress) as stream:
        text = io.TextIOWrapper(stream, used, errors="surrogateescape")
        try:
            while block := text.read(BLOCK):
                if (mended := mend_stray_bytes(block)) != block:
                    if mended.count("\ufffd") > 10 + len(block) / 50:
                        raise DataError(not_text)
                    notices.add(f"Bytes that are not {used} were read as “\ufffd”; {advice}.")
                # Joined files have byte-order marks in the middle, and DOS ended with Ctrl-Z.
                yield mended.replace("\ufeff", "").replace("\x1a", "")
        except UnicodeError as error:
            raise DataError(not_text) from error


def detect_encoding(start: bytes) -> str:
    """What shows no encoding is UTF-8, as the rest of a file that starts in ASCII mostly is."""
    if getattr(sys.modules.get("chardet"), "__version__", "").startswith("5."):
        # Colab's kernel may have loaded its own, before installing the lab replaced it.
        for name in [each for each in sys.modules if each.partition(".")[0] == "chardet"]:
            del sys.modules[name]
    import chardet

    found = chardet.detect(
        start, include_encodings=_GUESSED, max_bytes=len(start) + 1, compat_names=False
    )["encoding"]
    is_plain = found is None or (start.isascii() and not found.startswith("utf"))
    return "utf-8" if is_plain else _checked_encoding(str(found))


def _checked_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise DataError(
            f"There is no encoding {quoted(encoding)}; name one such as utf-8 or cp1252."
        ) from None
    return codecs.lookup(encoding).name


def mend_stray_bytes(text: str) -> str:
    """Each byte that a decoder had to escape becomes U+FFFD."""
    return text if text.isascii() else _STRAY_BYTE.sub("\ufffd", text)


def _encoding_of(path: Path, limit: int, judged_bytes: int) -> str:
    with open_bytes(path, limit) as stream:
        return detect_encoding(stream.read(judged_bytes))


def read_text(
    path: Path,
    encoding: str | None = None,
    notices: Notices | None = None,
    progress: Progress = silent,
) -> str:
    return "".join(read_blocks(path, limits.TABLE_BYTES, encoding, notices, progress))


def read_lines(path: Path, encoding: str | None, notices: Notices, progress: Progress) -> list[str]:
    """The lines of a file that has about a row a line."""
    text = read_text(path, encoding, notices, progress)
    limits.check_rows(path.name, text.count("\n") - 1)
    return text.split("\n")


def first_lines(path: Path, encoding: str | None = None) -> list[str]:
    """Enough of a file's start to tell how it is laid out."""
    encoding = encoding or _encoding_of(path, limits.CORPUS_BYTES, BLOCK)
    start = next(read_blocks(path, limits.CORPUS_BYTES, encoding), "")
    lines = start[:50_000].split("\n")
    return lines[:-1] if len(start) > 50_000 and len(lines) > 1 else lines


def suffix(path: Path) -> str:
    """The ending that tells the format: ".csv" for "Reviews.CSV.gz"."""
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())).suffix


def is_data(path: Path) -> bool:
    """False for what lies beside data: hidden files, the system's own, a README or a licence."""
    name = path.name
    return not (name.startswith((".", "~$")) or name in _CLUTTER or _ABOUT_THE_DATA.fullmatch(name))


def children(folder: Path) -> list[Path]:
    try:
        return sorted(filter(is_data, folder.iterdir()), key=lambda path: path.name)
    except OSError as error:
        raise unreadable(folder, error) from error


def files_in(path: Path) -> list[Path]:
    """A file itself, or the files at any depth of a folder, in one order on every system."""
    found, waiting, entered = [], [path], set()
    while waiting:
        if not (each := waiting.pop()).is_dir():
            found.append(each)
        elif (real := os.path.realpath(each)) not in entered:  # links can form a loop
            entered.add(real)
            waiting.extend(reversed(children(each)))
        limits.check_files(path.name, len(found), "choose a folder inside it")
    return [each for each in found if each.is_file()]


def damaged(path: Path) -> DataError:
    return DataError(f"{quoted(path.name)} is damaged or cut short; save or download it again.")


def unreadable(path: Path, error: OSError) -> DataError:
    return DataError(f"{quoted(path.name)} cannot be read ({error.strerror}); check the file.")
