"""Text as fastai's language models read it: in lower case, with tokens for what that hides.

"xxbos" starts a text, "xxmaj" stands before a capitalised word, "xxup" before one in capitals,
and "xxrep 4 !" for "!!!!". fastai then splits words with spaCy; we follow its commonest rules.
Its rules for repeated words and HTML are left out, as every typed word needs a token here.
"""

from collections.abc import Sequence

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

from lab.text.tokenizer import PieceTokenizer

ROLES = {"unk": "xxunk", "pad": "xxpad", "bos": "xxbos", "eos": "xxeos"}
ROLES |= {"capital": "xxmaj", "capitals": "xxup"}
_LONGEST_RUN = 20

_BEFORE_CAPITALS = r"\s(?=[A-Z][^a-z\s]+(?:\s|\z))"
_BEFORE_CAPITALISED = r"\s(?=[A-Z][^A-Z\s]*[a-z][^A-Z\s]*(?:\s|\z))"
_ENDING = r"'(?:s|m|d|re|ve|ll)\b"
_WORD = rf"\w+(?=n't\b)|n't\b|(?<=\w){_ENDING}|\d+(?:[.,:]\d+)+|\w+(?:(?!{_ENDING})'\w+)?|\S"


def _replace(pattern: str, content: str) -> normalizers.Replace:
    return normalizers.Replace(Regex(pattern), content)


def fastai_tokenizer(words: Sequence[str]) -> PieceTokenizer:
    """`words` is the model's vocabulary, in the order of its table."""
    ids = {word: number for number, word in enumerate(words)}
    backend = Tokenizer(models.WordLevel(ids, ROLES["unk"]))
    runs = [  # all but the last of a run give way to its length
        _replace(rf"(\S)\1{{{length - 2}}}(?=\1(?!\1))", f" xxrep {length} ")
        for length in range(_LONGEST_RUN, 2, -1)
    ]
    backend.normalizer = normalizers.Sequence(
        [
            normalizers.NFC(),
            normalizers.Prepend(" "),  # the library cannot insert before the first character
            normalizers.Replace("’", "'"),
            normalizers.Replace("...", " …"),
            *runs,
            _replace(r"(?<= xxrep \d \S)|(?<= xxrep \d\d \S)", " "),
            *(normalizers.Replace(mark, f" {mark} ") for mark in "/#\\"),
            _replace(_BEFORE_CAPITALS, " xxup "),
            _replace(_BEFORE_CAPITALISED, " xxmaj "),
            normalizers.Lowercase(),
        ]
    )
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(_WORD), "removed", invert=True)
    start = ROLES["bos"]
    backend.post_processor = processors.TemplateProcessing(
        single=f"{start} $A", pair=f"{start} $A $B:1", special_tokens=[(start, ids[start])]
    )
    return PieceTokenizer(backend, ROLES)
