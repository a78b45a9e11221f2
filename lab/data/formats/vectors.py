"""Word vectors in word2vec's text and binary formats, and as GloVe and fastText write them."""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lab.data import limits
from lab.data.formats import archives, files
from lab.data.notices import counted, listed_in_quotes
from lab.errors import DataError, quoted
from lab.progress import Progress, silent

_HEADER = re.compile(r"\s*(\d{1,12})\s+(\d{1,6})\s*")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FASTTEXT_MODEL = b"\xba\x16\x4f\x2f"

_Entries = Iterator[tuple[str, bytes]]  # a word, and its vector as little-endian float32


def is_vector_file(path: Path) -> bool:
    """Whether a file starts as word vectors do, whatever it is called."""
    try:
        if archives.is_archive(path):
            path = _only_file(path, silent)
        if not path.is_file():
            return False
        with files.open_bytes(path, limits.CORPUS_BYTES) as stream:
            start = stream.peek()
            if start.startswith(_FASTTEXT_MODEL) or _binary_shape(start):
                return True  # so that `read_vectors` can say which of fastText's files to use
        lines = [line for line in files.first_lines(path) if line.strip()][:4]
    except (DataError, OSError):
        return False
    widths = {_width(line) for line in lines if not _HEADER.fullmatch(line)}
    return bool(widths) and min(widths) >= 2


def read_vectors(
    path: Path, *, progress: Progress = silent
) -> tuple[list[str], NDArray[np.float32]]:
    """The words and their vectors. A word that comes again keeps its first, with a warning."""
    if archives.is_archive(path):
        path = _only_file(path, progress)
    words: dict[str, None] = {}
    numbers, repeated = bytearray(), []
    for word, vector in _entries(path, progress):
        if word in words:
            repeated.append(word)
        else:
            words[word] = None
            numbers += vector
    if not words:
        raise DataError(f"{quoted(path.name)} has no vectors; it needs a word and numbers a line.")
    if repeated:
        warnings.warn(
            f"{quoted(path.name)} repeats {counted(len(repeated), 'word')}, whose first vectors "
            f"were kept: {listed_in_quotes(repeated, 5)}.",
            stacklevel=2,
        )
    vectors = np.frombuffer(numbers, "<f4").reshape(len(words), -1).astype(np.float32, copy=False)
    if len(broken := np.flatnonzero(~np.isfinite(vectors.sum(axis=1, dtype=np.float64)))):
        raise DataError(
            f"The vector of {quoted(list(words)[broken[0]])} in {quoted(path.name)} is not "
            "finite; train or export the vectors again."
        )
    return list(words), vectors


def _only_file(archive: Path, progress: Progress) -> Path:
    inside = files.files_in(archives.unpacked(archive, progress))
    found = inside if len(inside) == 1 else list(filter(is_vector_file, inside[:100]))
    if len(found) != 1:
        raise DataError(
            f"{quoted(archive.name)} holds {counted(len(found), 'file')} of vectors; "
            "unpack it and choose one."
        )
    return found[0]


def _entries(path: Path, progress: Progress) -> _Entries:
    with files.open_bytes(path, limits.VECTOR_BYTES, progress) as stream:
        start = stream.peek()
        if start.startswith(_FASTTEXT_MODEL):
            raise DataError(f"{quoted(path.name)} is a whole fastText model; use its .vec file.")
        if shape := _binary_shape(start):
            limits.check_size(path.name, 4 * shape[0] * shape[1], limits.VECTOR_BYTES)
            yield from _binary_entries(path, stream, *shape)
        else:
            encoding = files.detect_encoding(start)
            yield from _text_entries(path, io.TextIOWrapper(stream, encoding, "surrogateescape"))


def _binary_shape(start: bytes) -> tuple[int, int] | None:
    """The count and width that a binary file declares. A text file has digits where it has not."""
    header, _, body = start.partition(b"\n")
    if not (match := _HEADER.fullmatch(header[:40].decode("latin-1"))) or not body.strip():
        return None
    count, width = int(match[1]), int(match[2])
    first = body.lstrip(b"\r\n").partition(b"\n")[0].decode("latin-1")
    vector = body.partition(b" ")[2][: 4 * width]
    is_text = _width(first) >= width or (_width(first) and re.fullmatch(rb"[ -~\s]*", vector))
    return None if is_text else (count, width)


def _binary_entries(path: Path, stream: io.BufferedReader, count: int, width: int) -> _Entries:
    stream.readline()
    buffer, at, size = b"", 0, 4 * width
    for _ in range(count):
        while (space := _end_of_word(buffer, at)) < 0 or space + 1 + size > len(buffer):
            if len(buffer) - at > size + files.BLOCK or not (more := stream.read(files.BLOCK)):
                raise files.damaged(path)
            buffer, at = buffer[at:] + more, 0
        # The original tool cuts long words at a byte, which can be within a character.
        word = buffer[at:space].lstrip(b"\n").decode(errors="replace")
        at = space + 1 + size
        yield word, buffer[space + 1 : at]


def _end_of_word(buffer: bytes, at: int) -> int:
    """Where two spaces stand in a word's place, the first of them is the word."""
    space = buffer.find(b" ", at)
    return space + (space >= 0 and buffer[at : space + 2].lstrip(b"\n") == b"  ")


def _width(line: str) -> int:
    """How many numbers follow the word, which may itself be a space."""
    fields = re.split(r"[ \t]+", line.rstrip(" \t\r\n"))[1:]
    return next(
        (n for n, f in enumerate(reversed(fields)) if not _NUMBER.fullmatch(f)), len(fields)
    )


def _text_entries(path: Path, text: io.TextIOWrapper) -> _Entries:
    lines = ((number, line) for number, line in enumerate(text, 1) if not line.isspace())
    if not (first := next(lines, None)):
        return
    first = first[0], first[1].removeprefix("\ufeff")
    header = _HEADER.fullmatch(first[1])
    width, count = int(header[2]) if header else _width(first[1]), 0
    for number, line in lines if header else chain([first], lines):
        word, *fields = line.rsplit(maxsplit=width)  # a few of GloVe's words have spaces in them
        word = word.strip(" \t")
        if len(fields) == width - 1 and line[0].isspace():  # a space, of any kind, is the word
            word, fields = line[: len(line) - len(line.lstrip()) - 1], line.split()
        try:
            vector = np.array(fields, dtype="<f4")
        except ValueError:
            vector = np.empty(0, "<f4")
        if len(vector) != width or not width or (" " in word and _width(word)):
            raise DataError(
                f"Line {number} of {quoted(path.name)} is not a word and "
                f"{width or 'its'} numbers; mend it or download the file again."
            )
        count += 1
        yield files.mend_stray_bytes(word), vector.tobytes()
    if header and count < int(header[1]):
        raise DataError(
            f"{quoted(path.name)} has {count:,} of the {int(header[1]):,} vectors that its first "
            "line announces; download it again, or correct that line."
        )
