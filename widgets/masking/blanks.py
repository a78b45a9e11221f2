"""The screens on what a model may read: blanks, a word seeing itself, and the next sentence."""

import random
from dataclasses import asdict
from functools import partial
from typing import Any, get_args

from lab.data.gallery import everyday_sentences
from lab.errors import TextError
from lab.model import Model
from lab.tasks.masked_words import cannot_guess, fill_blanks, next_sentence
from lab.tasks.seeing_itself import Reader, attention_mask, leaks
from lab.tasks.typed_blanks import Place, with_mask_tokens
from lab.text.checks import check_text
from lab.text.words import word_spans
from lab.trace import Alignment
from widgets.frame.registry import label
from widgets.frame.view import Data
from widgets.masking.context import ScreenContext
from widgets.masking.settings import ANY_WORD, MOST_LAYERS_DRAWN

_MOST_TOKENS_DRAWN = 12
_UNRELATED = 4


def blanks_screen(context: ScreenContext) -> Data:
    sentence, model = check_text(context.settings.sentence), context.model
    read, places = with_mask_tokens(sentence, model.tokenizer)
    text = model.align(read)
    wanted = set(context.settings.blanks) - {ANY_WORD}
    if wanted and max(wanted) >= len(word_spans(sentence)):
        raise TextError(f"There is no word {max(wanted)} in this text: choose other blanks.")
    hidden = [each for each in places if each.is_blank or each.position in wanted]
    if not hidden and ANY_WORD in context.settings.blanks:
        hidden = [places[word] for word in _telling_word(text)]

    def filled(reader: Model) -> dict[str, Any]:
        at = [each.read_at for each in hidden]
        work = partial(fill_blanks, reader, read, at, progress=context.progress)
        found = context.remembered(("blanks", reader.fingerprint, read, *at), work)
        pairs = zip(found, hidden, strict=True)
        return {"blanks": [asdict(blank) | {"word": place.position} for blank, place in pairs]}

    def left_to_right(reader: Model) -> dict[str, Any]:
        if not {"causal", "lm"} <= reader.offers:
            name = label(context.settings.compare)
            return {"explanation": f"{name} does not predict the next word: choose one like GPT-2."}
        return filled(reader)

    reason = cannot_guess(model)
    masked = {"explanation": f"{context.label} {reason}"} if reason else filled(model)
    last = places[-1]
    is_a_word = last.is_blank or sentence[last.span[0]].isalnum()
    return {
        "words": _words(sentence, places, text),
        "blanks": [each.position for each in hidden],
        "endsInBlank": not reason and is_a_word and last in hidden,
        "masked": {"label": context.label, **masked},
        "causal": context.beside(left_to_right),
    }


def _words(sentence: str, places: list[Place], read: Alignment) -> list[dict[str, Any]]:
    """The words to click. A typed blank is one of them."""
    ends = [0, *(place.span[1] for place in places)]
    return [
        {
            "position": place.position,
            "gap": sentence[end : place.span[0]],
            "text": sentence[slice(*place.span)],
            "typed": place.is_blank,
            "known": not (place.is_blank or read.unknown[place.read_at]),
        }
        for place, end in zip(places, ends, strict=False)
    ]


def _telling_word(text: Alignment) -> set[int]:
    """A long word of one piece, with words on both sides, if there is one."""
    count = len(text.words)

    def merit(word: int) -> tuple[bool, bool, int, int]:
        is_plain = len(text.pieces[word]) == 1 and text.words[word].isalpha()
        return 0 < word < 0.6 * count, is_plain, len(text.words[word]), word

    return set(sorted((word for word in range(count) if text.pieces[word]), key=merit)[-1:])


def itself_screen(context: ScreenContext) -> Data:
    model = context.model
    text = model.align(context.settings.phrase)
    ids = text.encoding.ids[:_MOST_TOKENS_DRAWN]
    if len(ids) < 3:
        return {"explanation": "A path needs three tokens or more: type a longer text."}
    readers = []
    for reader in get_args(Reader):
        moved = None
        if "internals" in model.offers and (reader != "masked" or "mask" in model.tokenizer.roles):
            work = partial(leaks, model, ids, reader, MOST_LAYERS_DRAWN, context.progress)
            moved = context.remembered(("leaks", model.fingerprint, reader, *ids), work)
        readers.append({"name": reader, "mask": attention_mask(reader, len(ids)), "leaks": moved})
    return {
        "label": context.label,
        "labels": text.labels[: len(ids)],
        "allTokens": len(text.tokens),
        "readers": readers,
    }


def next_screen(context: ScreenContext) -> Data:
    model, first, second = context.model, context.settings.first, context.settings.second
    if "next_sentence" not in model.offers:
        return {"explanation": f"{context.label} has no next-sentence head: choose one like BERT."}
    if not second.strip():
        model.align(first)
        return {"explanation": "Type a sentence B, and the model says whether it follows A."}
    text = model.align(first, second)
    others = random.Random(0).sample(sorted(everyday_sentences()), _UNRELATED)
    pairs = [("yours", first, second), ("swapped", second, first), ("repeated", first, first)]
    pairs += [("random", first, other) for other in others]
    rows = []
    for done, (kind, a, b) in enumerate(pairs):
        context.progress("Reading the pairs", done / len(pairs))
        try:
            found = context.remembered(
                ("next", model.fingerprint, a, b), partial(next_sentence, model, a, b)
            )
        except TextError:  # the user's pair fits, but this variant of it does not
            continue
        rows.append({"kind": kind, "first": a, "second": b, **asdict(found)})
    return {
        "label": context.label,
        "labels": text.labels,
        "segments": text.encoding.segments,
        "added": [part < 0 for part in text.encoding.parts],
        "rows": rows,
        "tooLong": len(pairs) - len(rows),
    }
