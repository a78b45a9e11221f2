"""The Masking view's settings. Screens that need different examples have texts of their own."""

from dataclasses import dataclass
from typing import Literal

from widgets.frame.registry import BERT, GPT_2
from widgets.frame.settings import Settings, setting

Tab = Literal["input", "vocabulary", "draw", "strategies", "blanks", "itself", "next"]
Strategy = Literal["token", "word", "span", "pmi", "own"]
TextName = Literal["first", "second", "sample", "passage", "sentence", "phrase"]

ANY_WORD = -1  # among the blanks: let the view choose one
MOST_MERGES = 1000
MOST_LAYERS_DRAWN = 3
LONGEST_SAMPLE = 300
_LONGEST = 5000
_PASSAGE = (
    "The prime minister left the press conference and walked to the railway station. It was rush "
    "hour, so he bought strawberries and ice cream, paid by credit card and waited unhappily for "
    "the overcrowded train to New York."
)


@dataclass(frozen=True)
class MaskingSettings(Settings):
    tab: Tab = setting("draw")  # noqa: RUF009 (a Literal is immutable)
    model: str = setting(BERT)
    compare: str = setting(GPT_2)  # the left-to-right model, loaded for "input" and "blanks"
    corpus: str = setting("demo-corpus")  # for the vocabularies and for PMI
    # The texts that are copies of one typed on another screen. The next one replaces only these.
    borrowed: tuple[TextName, ...] = setting((), local=True, most=6, called="borrowed text")

    # "input" and "next"
    first: str = setting("The kittens nibbled strawberries.", longest=_LONGEST, called="text")
    second: str = setting("They loved them.", longest=_LONGEST, called="second text")
    token: int = setting(7, local=True, low=0)

    next_pair: tuple[str, ...] = setting((), longest=_LONGEST, most=2, called="text")  # if typed

    # "vocabulary"
    sample: str = setting(
        "The children were playing near the station", longest=LONGEST_SAMPLE, called="text"
    )
    merges: int = setting(250, local=True, low=0, high=MOST_MERGES)

    # "draw" and "strategies"
    passage: str = setting(_PASSAGE, longest=_LONGEST, called="text")
    strategy: Strategy = setting("token")  # noqa: RUF009
    own: str = setting("")  # the name of a function that Python has passed to the view
    rate: float = setting(0.15, low=0, high=1)
    mask_share: float = setting(0.8, low=0, high=1)
    random_share: float = setting(0.1, low=0, high=1)  # the rest are kept
    seed: int = setting(30, low=0)  # a draw of the example that shows all three fates
    trials: int = setting(0, low=0, high=200)  # draws over which the strategies' losses are taken

    # "blanks"
    sentence: str = setting(
        "She picked up the guitar and tuned its strings before the show.",
        longest=_LONGEST,
        called="text",
    )
    blanks: tuple[int, ...] = setting((ANY_WORD,), low=ANY_WORD, most=20, called="blank")
    blank: int = setting(ANY_WORD, local=True, low=ANY_WORD)  # the one that is opened
    reader: Literal["masked", "causal"] = setting("masked", local=True)
    layer: int = setting(999, local=True, low=0)  # past a model's top layer, it means the top

    # "itself"
    phrase: str = setting("The cat ate my fish.", longest=_LONGEST, called="text")
    answer: int = setting(3, local=True, low=1)
    depth: int = setting(2, local=True, low=1, high=MOST_LAYERS_DRAWN)

    @property
    def pair(self) -> list[str]:
        """Sentences A and B of the open screen. Next sentence has Input's until it has its own."""
        own = self.next_pair if self.tab == "next" else ()
        return [*own, *(self.first, self.second)[len(own) :]]
