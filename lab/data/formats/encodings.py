"""Which encoding a file is in."""

import codecs
import re

from lab.errors import DataError, quoted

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


def detect_encoding(start: bytes) -> str:
    """What shows no encoding is UTF-8, as the rest of a file that starts in ASCII mostly is."""
    import chardet

    found = chardet.detect(
        start, include_encodings=_GUESSED, max_bytes=len(start) + 1, compat_names=False
    )["encoding"]
    is_plain = found is None or (start.isascii() and not found.startswith("utf"))
    return "utf-8" if is_plain else checked_encoding(str(found))


def checked_encoding(encoding: str) -> str:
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
