"""The published corpora that have a layout of their own: SemCor and WordNet."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from lab.data import limits
from lab.data.corpora import layouts
from lab.data.corpora.uses import TaggedSentence, Use
from lab.data.formats import files
from lab.progress import Progress

_PARTS_OF_SPEECH = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
_QUOTES = {"``": '"', "''": '"', "`": "'"}
_OPENS = ("``", "`", "(", "[", "$", "/")
_CLOSES = re.compile(r"[,.;:?!%)\]/]|''?|(?i:n't|'(s|ll|d|re|ve|m))")


def semcor_sentences(path: Path) -> Iterator[TaggedSentence]:
    """Running text in which people have tagged the WordNet sense of each content word."""
    try:
        document = ElementTree.parse(path)
    except ElementTree.ParseError as error:
        raise files.damaged(path) from error
    for sentence in document.iter("s"):
        text, previous, tags = "", "(", []
        for element in sentence:
            token = (element.text or "").strip()
            if not (word := " ".join(_QUOTES.get(token, token).replace("_", " ").split())):
                continue
            if previous not in _OPENS and not _CLOSES.fullmatch(token):
                text += " "
            if sense := _sense(element.attrib):
                lemma = element.attrib["lemma"].replace("_", " ")
                tags.append((lemma, len(text), len(text) + len(word), sense))
            text, previous = text + word, token
        if text:
            yield text, [(lemma, Use(text, start, end, sense)) for lemma, start, end, sense in tags]


def _sense(tag: dict[str, str]) -> str | None:
    """A name such as "play.v.02". A name like "Mr. Lee", tagged as "person", has none, and
    neither has a word that was given two senses at once."""
    lemma, number, key = tag.get("lemma"), tag.get("wnsn", ""), tag.get("lexsn", "")
    if not lemma or not number.isdecimal() or "pn" in tag or key[:1] not in _PARTS_OF_SPEECH:
        return None
    if number == "0":  # WordNet 3.0 dropped this sense, so only its key tells it from the others
        return f"{lemma}%{key}"
    return f"{lemma}.{_PARTS_OF_SPEECH[key[0]]}.{int(number):02}"


def wordnet_documents(path: Path, progress: Progress) -> Iterator[list[str]]:
    """A document for each meaning: its words with their gloss, and then its examples."""
    for line, _ in layouts.lines_of(files.read_blocks(path, limits.TABLE_BYTES, progress=progress)):
        head, bar, gloss = line.partition(" | ")
        if bar and not line.startswith(" "):  # the licence at the top is indented
            fields = head.split()
            words = ", ".join(fields[4 : 4 + 2 * int(fields[3], 16) : 2])
            words = re.sub(r"\(\w+\)", "", words).replace("_", " ")
            definition = gloss.partition('"')[0].strip(" ;:")
            examples = filter(None, map(str.strip, re.findall(r'"([^"]+)"', gloss)))
            yield [f"{words}: {definition}", *examples]
