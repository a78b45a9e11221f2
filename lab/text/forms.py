"""The inflected forms of an English word, so that "played" is not news as a neighbour of "play".

The rules make some forms that do not exist ("playyed"), which does no harm in a filter.
"""

from lab.text.words import Span, find_word, fold, word_spans

_VOWELS = "aeiou"
_IRREGULAR = [
    group.split()  # the base form first
    for group in [
        "be am is are was were been being",
        "bear bore borne born",
        "break broke broken",
        "bring brought",
        "buy bought",
        "catch caught",
        "child children",
        "come came",
        "do does did done",
        "draw drew drawn",
        "drive drove driven",
        "eat ate eaten",
        "fall fell fallen",
        "feel felt",
        "find found",
        "fly flew flown",
        "foot feet",
        "get got gotten",
        "give gave given",
        "go goes went gone",
        "grow grew grown",
        "have has had",
        "hold held",
        "keep kept",
        "know knew known",
        "lead led",
        "leaf leaves",
        "leave left",
        "lie lay lain lying",
        "light lit",
        "lose lost",
        "make made",
        "man men",
        "mean meant",
        "mouse mice",
        "pay paid",
        "ring rang rung",
        "rise rose risen",
        "run ran",
        "say said",
        "see saw seen",
        "shoot shot",
        "sing sang sung",
        "sink sank sunk",
        "sit sat",
        "speak spoke spoken",
        "spring sprang sprung",
        "stand stood",
        "stick stuck",
        "strike struck",
        "swing swung",
        "take took taken",
        "teach taught",
        "tear tore torn",
        "tell told",
        "think thought",
        "throw threw thrown",
        "tooth teeth",
        "win won",
        "wind wound",
        "woman women",
        "write wrote written",
    ]
]


def inflections(word: str) -> set[str]:
    """`word` as a base form, with its plural, past and -ing forms, all folded."""
    base = fold(word)
    forms = {base, base + "s"}
    if base.endswith(("s", "x", "z", "ch", "sh", "o")):
        forms.add(base + "es")
    if base.endswith("e"):
        forms |= {base + "d", base[:-1] + "ing", base + "ing"}
    elif _ends_in_one_short_syllable(base):
        forms |= {base + base[-1] + "ed", base + base[-1] + "ing"}  # barred, but not bared
    else:
        forms |= {base + "ed", base + "ing", base + base[-1:] + "ed", base + base[-1:] + "ing"}
    if base.endswith("y"):
        forms |= {base[:-1] + "ies", base[:-1] + "ied"}
    return forms.union(*(group for group in _IRREGULAR if base == group[0]))


def own_forms(word: str) -> set[str]:
    """Every form of the word, whichever form it is given in."""
    form = fold(word)
    stems = {form[:-cut] + end for cut in (1, 2, 3, 4) for end in ("", "e", "y")}
    stems = {stem for stem in stems if len(stem) > 1 and set(stem) & set(_VOWELS + "y")}
    stems |= {group[0] for group in _IRREGULAR if form in group}
    return inflections(form).union(*(each for s in stems if form in (each := inflections(s))))


def spans_of(text: str, word: str) -> list[Span]:
    """The word in any letter case or, where the text lacks it, its inflected forms."""
    forms = inflections(word)
    return find_word(text, word) or [
        span for span in word_spans(text) if fold(text[slice(*span)]) in forms
    ]


def _ends_in_one_short_syllable(word: str) -> bool:
    vowels = [index for index, letter in enumerate(word) if letter in _VOWELS]
    return vowels == [len(word) - 2] and word[-1] not in "wxy"
