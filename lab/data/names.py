"""The usual names of columns. Case, spaces and punctuation in a name do not count."""

import re
from collections.abc import Iterable

from lab.text.words import fold


def key(name: object) -> str:
    folded = fold(str(name)).strip()
    return re.sub(r"[\W_]+", "", folded) or folded


def _keys(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Each role has its names in tiers: a column of the first tier wins over any of the second.
TEXT = (
    _keys("text texts"),
    _keys(
        "sentence sentences review reviews reviewtext tweet tweettext comment commenttext content "
        "body message document doc utterance passage paragraph abstract article post sms "
        "feedback ctx prompt startphrase texte texto testo tekst"
    ),
    _keys("question query input premise context phrase description headline title"),
)
LABEL = (
    _keys("label labels goldlabel"),
    _keys(
        "class category sentiment target polarity topic intent emotion tag type y score rating "
        "stars similarity relatedness relatednessscore quality isduplicate answer answerkey "
        "correct gold output translation completion lastword labeltext labelname classname"
    ),
)
PAIRS = [
    ("text", "pair"),
    ("text", "textpair"),
    ("premise", "hypothesis"),
    ("text", "hypothesis"),
    ("question", "sentence"),
    ("question", "passage"),
    ("1string", "2string"),
    ("sent1", "sent2"),
    *(
        (stem + first, stem + second)
        for stem in ("sentence", "text", "question", "word", "s")
        for first, second in ("12", "ab")
    ),
]
FREE_TEXT_LABELS = _keys("output translation completion")
CLASS_LABELS = LABEL[0] | _keys("class category topic intent tag type")
CODES = _keys("class category topic intent tag type code")  # "label" may hold scores, as in STS-B
SCORES = _keys("score rating stars similarity relatedness relatednessscore quality")
UNLABELLED = _keys("unsup unsupervised unlabeled unlabelled nolabel nolabels")
CHOICES = _keys("choices endings options candidates alternatives")
NUMBERED_CHOICE = re.compile(
    r"(choice|ending|option|opt|answer|answerchoice|ans|alternative|sol)(\d|[a-h])|([a-h])"
)
RIGHT_CHOICE = _keys("answer answerkey correct gold solution key ans") | {
    first + second
    for first in ("correct", "right", "true", "gold", "best", "answer", "correctanswer")
    for second in (
        "answer",
        "ans",
        "option",
        "choice",
        "ending",
        "letter",
        "index",
        "idx",
        "number",
    )
}
# A table with a word a row. Earlier names win.
WORD = ("word", "token", "form", "words", "tokens")
PART_OF_SPEECH = ("upos", "pos", "postag", "xpos")
_ENTITY = ("tag", "tags", "ner", "nertag", "nertags", "bio", "iob", "entity")
WORD_TAG = (*_ENTITY, *PART_OF_SPEECH)
WORD_TAG_OR_LABEL = ("label", "labels", *_ENTITY)
SENTENCE_ID = _keys(
    "sentence sentenceid sentenceidx sentenceno sentencenumber sentenceindex sent sentid sid"
)
WORDS = _keys("tokens words")
TAGS = (_keys("tags nertags labels ner"), _keys("upos postags pos"))
PASSAGE = _keys("context passage paragraph")
ANSWERS = _keys("answers answer answertext")
SUMS = _keys("total totals sum grandtotal average mean")
INDEX = re.compile(r"|#|unnamed\d+|index|idx|id|no|nr|row|rowid|number|indexlevel\d|level0")

ID = re.compile(r"[ _.-](?i:id)$|[a-z]I[dD]$")

_USUAL = frozenset().union(*TEXT, *LABEL, *PAIRS, CHOICES, WORDS, *TAGS, ANSWERS)
_USUAL |= RIGHT_CHOICE - {"key", "ans", "solution"} | {"word", "token"}


def count_usual(cells: Iterable[object], named: Iterable[str | None] = ()) -> int:
    """How many of a row's cells are names of columns: usual ones, or ones that the user gave."""
    given = {key(name) for name in named if name and not name.isdecimal()}
    keys = {key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
    return len(keys & _USUAL | keys & given)
