"""The largest inputs that are read. Each is far above what a course needs."""

from lab import visitors
from lab.errors import DataError, quoted

TABLE_BYTES = 10**9  # labelled data is held in memory
TABLE_ROWS = 10_000_000
CORPUS_BYTES = 100 * 10**9  # a corpus is streamed
VECTOR_BYTES = 16 * 10**9
ARCHIVE_BYTES = 20 * 10**9
ARCHIVE_FILES = 1_000_000

# Text packs to a tenth of its size at best, so a file that swells far more is refused early.
SWELLING = 200
SWELLING_FREE_BYTES = 200 * 10**6


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise DataError(
            f"{quoted(name)} is larger than the limit of {limit / 10**9:g} GB; use a part of it."
        )


def check_unpacked(name: str, packed: int, unpacked: int, limit: int) -> None:
    if visitors.visitor_folder() and packed <= visitors.UPLOAD_BYTES:
        limit = visitors.UNPACKED_BYTES
    check_size(name, unpacked, limit)
    if unpacked > max(SWELLING_FREE_BYTES, SWELLING * packed):
        raise DataError(
            f"{quoted(name)} unpacks to more than {SWELLING} times its size, which is too large; "
            "if you trust it, unpack it yourself."
        )


def check_rows(name: str, count: int) -> None:
    if count > TABLE_ROWS:
        raise DataError(
            f"{quoted(name)} has more than the limit of {TABLE_ROWS:,} rows; use a part of it."
        )


def check_files(name: str, count: int, advice: str) -> None:
    if count > ARCHIVE_FILES:
        raise DataError(
            f"{quoted(name)} has more than the limit of {ARCHIVE_FILES:,} files; {advice}."
        )
