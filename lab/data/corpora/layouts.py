"""How plain text is laid out, and from that its documents and sentences, in bounded memory."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from lab.data.notices import Notices
from lab.text.sentences import split_sentences

SENTENCE_CHARACTERS = 2_000
PARAGRAPH_CHARACTERS = 200_000
DOCUMENT_CHARACTERS = 4_000_000

DESCRIPTIONS = {
    "wrapped": "hard-wrapped text, with a document a file",
    "sentences": "a sentence a line, with a blank line between documents",
    "lines": "a document a line",
    "file": "a paragraph a line, with a document a file",
    "articles": "a paragraph a line, with a blank line between documents",
    "wikitext": "articles under “= Title =” lines",
}

_PARTED_BY_BLANKS = ("sentences", "articles")
_FINISHED = re.compile(r"[.!?…。！？:][\"'”’»)\]\s]*$")
_TITLE = re.compile(r" ?= [^=].* = ?")


def detect_layout(lines: list[str], is_one_of_many: bool) -> str:
    """The layout of a file that starts with `lines`."""
    filled = [line for line in lines if line.strip()]
    if filled and _TITLE.fullmatch(filled[0]):
        return "wikitext"
    if _is_wrapped([line.rstrip() for line in lines]):
        return "wrapped"
    if is_one_of_many:
        return "file"
    several = sum(len(split_sentences(line)) > 1 for line in filled[:300])
    if several <= len(filled[:300]) / 10:
        return "sentences"
    breaks = sum(bool(a.strip()) and not b.strip() for a, b in pairwise(lines[:-1]))
    return "file" if breaks else "lines"  # blank lines between paragraphs, as in a novel


def _is_wrapped(lines: list[str]) -> bool:
    """Wrapped lines stop in mid-sentence, just where the next word would no longer fit."""
    joints = [(a, b) for a, b in pairwise(lines) if a and b]
    if not joints:
        return False
    width = sorted(len(a) for a, _ in joints)[(len(joints) - 1) * 3 // 4]
    broken = sum(
        len(a) + 1 + len(b.split()[0]) > 0.8 * width and not _FINISHED.search(a) for a, b in joints
    )
    has_sentences = any(_FINISHED.search(line) or ". " in line for line in lines)
    return 30 <= width <= 160 and has_sentences and broken >= 0.4 * len(joints)


def lines_of(
    blocks: Iterable[str], longest: int = PARAGRAPH_CHARACTERS
) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is finished: an endless one comes in parts, cut at a space."""
    rest = ""
    for block in blocks:
        *whole, rest = (rest + block).split("\n")
        for line in whole:
            yield line, True
        if len(rest) > longest:
            cut = rest.rfind(". ", -SENTENCE_CHARACTERS) + 1 or rest.rfind(" ") + 1 or len(rest)
            yield rest[:cut], False
            rest = rest[cut:]
    yield rest, True


def documents_of(
    lines: Iterable[tuple[str, bool]], layout: str, notices: Notices
) -> Iterator[list[str]]:
    document: list[str] = []
    size = 0
    for paragraph in _wrapped(lines) if layout == "wrapped" else _unwrapped(lines, layout):
        if paragraph is not None:
            document += sentences_of(paragraph, notices, is_one=layout == "sentences")
            size += len(paragraph)
        if size > DOCUMENT_CHARACTERS:
            notices.add(f"Documents of over {DOCUMENT_CHARACTERS:,} characters were divided.")
        if document and (paragraph is None or size > DOCUMENT_CHARACTERS):
            yield document
            document, size = [], 0
    if document:
        yield document


def sentences_in(text: str, notices: Notices, is_one: bool = False) -> Iterator[str]:
    """The sentences of a text whose paragraphs have blank lines between them."""
    for paragraph in text.split("\n\n"):
        yield from sentences_of(paragraph, notices, is_one)


def sentences_of(paragraph: str, notices: Notices, is_one: bool = False) -> Iterator[str]:
    """The sentences of a paragraph, with single spaces, and none too long to read."""
    paragraph = " ".join(paragraph.split())
    is_one = is_one and 0 < len(paragraph) <= SENTENCE_CHARACTERS
    for sentence in [paragraph] if is_one else split_sentences(paragraph):
        start = 0
        while len(sentence) - start > SENTENCE_CHARACTERS:
            notices.add(f"Sentences of over {SENTENCE_CHARACTERS:,} characters were divided.")
            limit = start + SENTENCE_CHARACTERS
            end = sentence.rfind(" ", start, limit) + 1 or limit
            yield sentence[start:end].rstrip()
            start = end + (sentence[end] == " ")
        yield sentence[start:]


def _wrapped(lines: Iterable[tuple[str, bool]]) -> Iterator[str]:
    paragraph: list[str] = []
    size = 0
    for line, _ in lines:
        is_long = size > PARAGRAPH_CHARACTERS and (
            _FINISHED.search(paragraph[-1][-20:]) or size > 2 * PARAGRAPH_CHARACTERS
        )
        if is_long or not line.strip():
            yield " ".join(paragraph)
            paragraph, size = [], 0
        paragraph.append(line)
        size += len(line)
    yield " ".join(paragraph)


def _unwrapped(lines: Iterable[tuple[str, bool]], layout: str) -> Iterator[str | None]:
    """Paragraphs, with None wherever a document ends."""
    follows_blank = has_no_blanks = True
    for line, is_finished in lines:
        is_blank = not line.strip()
        if layout == "wikitext" and (follows_blank or has_no_blanks) and _TITLE.fullmatch(line):
            yield None
        yield line
        if (layout == "lines" and is_finished) or (layout in _PARTED_BY_BLANKS and is_blank):
            yield None
        follows_blank, has_no_blanks = is_blank, has_no_blanks and not is_blank
