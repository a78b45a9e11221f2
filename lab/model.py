"""A model: a backbone with its tokenizer, its heads and the record of where it came from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from lab.data.rows import Example
from lab.devices import choose_device, note_shapes
from lab.downstream.answers import answers, as_examples, head_of, probabilities
from lab.downstream.explanation import GRADIENTS, Explanation, explain
from lab.errors import MEMORY_ADVICE, ModelError, TextError, is_out_of_memory
from lab.models.backbone import Backbone, Batch, Request
from lab.models.own_modules import own_parts
from lab.models.static import Static
from lab.progress import Progress, silent
from lab.storage import fingerprint
from lab.text.checks import check_text
from lab.text.tokenizer import Encoding, Tokenizer
from lab.text.words import fold
from lab.trace import Alignment, Trace

STATIC = "static:"  # before a model's name, it asks for the embedding table alone
_TOKENS_PER_BATCH = 512  # large enough for full speed on a CPU, small enough to stop soon
_MOST_ATTENTION_WEIGHTS = 2**29  # 2 GB
_MOST_SUMMED = 2**23  # weights, which takes a few milliseconds


@dataclass(frozen=True)
class Origin:
    source: str  # what `lab.load` takes to load it again
    version: str  # changes when the files do


class Model:
    """A network with its tokenizer and its heads, as `lab.load` gives it.

    `heads` may hold "lm", which turns states into a score for each token of the vocabulary, and
    "next_sentence". A model that reads backwards has "previous_word" in place of "lm", and ELMo
    has "both_ways". A fine-tuned model has "task".
    """

    def __init__(
        self,
        backbone: Backbone,
        tokenizer: Tokenizer,
        heads: Mapping[str, nn.Module],
        origin: Origin,
    ) -> None:
        backbone.meet(tokenizer)
        self.backbone = backbone.eval()
        self.tokenizer = tokenizer
        self.heads = nn.ModuleDict(heads).eval()
        self.origin = origin
        self.common_words: frozenset[str] | None = None  # of its training text, where known

    @property
    def name(self) -> str:
        """What `lab.load` takes to load this model again."""
        return self.origin.source

    @property
    def offers(self) -> frozenset[str]:
        """What the model can do: the names of its heads, and those of "context", "attention",
        "internals", "causal", "cache" and "characters" that its backbone has."""
        return self.backbone.offers | set(self.heads)

    @property
    def device(self) -> torch.device:
        """Where its weights are."""
        return next(self.backbone.parameters()).device

    @property
    def fingerprint(self) -> str:
        """Names this model's results in a cache. It follows changes made in memory: by a sum of
        the weights of a small model or a bare table, and by a sample of a large model's."""
        weights = [torch.atleast_1d(each.detach()) for each in self.backbone.parameters()]
        marks: list[object] = [part.mark for part in own_parts(self.backbone).values()]
        if self.backbone.layers == 0 or sum(map(Tensor.numel, weights)) <= _MOST_SUMMED:
            marks += torch.stack([_sum_of_bits(each) for each in weights]).tolist()
        sample = torch.cat([each[:1].flatten()[:8] for each in weights]).tolist()
        return fingerprint(self.origin.version, sample, *marks)

    def to(self, device: str | torch.device) -> "Model":
        """Move the model itself to "cuda", "mps" or "cpu", and return it."""
        chosen = choose_device(device)
        with _advice_on_memory(undo=lambda: (self.backbone.cpu(), self.heads.cpu())):
            self.backbone.to(chosen)
            self.heads.to(chosen)
        return self

    def static(self) -> "Model":
        """The embedding table as a model of its own: one vector a token, in every sentence."""
        if "context" not in self.offers:
            return self
        origin = Origin(STATIC + self.origin.source, STATIC + self.origin.version)
        backbone = self.backbone.without_context() or Static(self.backbone.embedding_table())
        static = Model(backbone, self.tokenizer, {}, origin)
        static.common_words = self.common_words
        return static

    def rare(self, words: Iterable[str]) -> list[str]:
        """Those that a shipped mini has seldom or never seen. Other models keep no such record."""
        if (common := self.common_words) is None:
            return []
        return [word for word in words if fold(word) not in common]

    def align(self, text: str, pair: str | None = None) -> Alignment:
        """Tokenize a text without reading it. One that does not fit is refused, never cut."""
        check_text(text)
        if pair is not None:
            check_text(pair, "second text")
        encoding = self.tokenizer.encode(text, pair)
        if not encoding.ids:
            raise TextError("This model's tokenizer drops all of the text: type some words.")
        check_fits(self, len(encoding.ids), "text")
        unknown = None if "characters" in self.offers else self.tokenizer.roles.get("unk")
        return Alignment(text, pair, encoding, unknown)

    def batch(self, encodings: Sequence[Encoding]) -> Batch:
        """Pad on the right, on the model's device."""
        lengths = [len(encoding.ids) for encoding in encodings]
        note_shapes(self.device, [(len(lengths), max(lengths))])

        def padded(rows: list[list[int]], filler: int) -> Tensor:
            full = [row + [filler] * (max(lengths) - len(row)) for row in rows]
            return torch.tensor(full, device=self.device)

        spelled = [torch.tensor(each.characters) for each in encodings if each.characters]
        ragged = min(lengths) < max(lengths)
        return Batch(
            ids=padded([each.ids for each in encodings], self.tokenizer.roles.get("pad", 0)),
            real=padded([[1] * length for length in lengths], 0).bool() if ragged else None,
            segments=padded([each.segments for each in encodings], 0),
            characters=pad_sequence(spelled, batch_first=True).to(self.device) if spelled else None,
        )

    def read(self, text: str, pair: str | None = None, *, attention: bool = True) -> Trace:
        """Every layer's states for one text or a pair, and every head's attention.

        `attention=False` saves memory on a long text.
        """
        return self.trace([self.align(text, pair)], Request(attention=attention))[0]

    def read_many(self, texts: Sequence[str]) -> Iterator[tuple[int, Trace]]:
        """Each text's position and its trace, without attention. The shortest come first, so
        that little is spent on padding."""
        aligned = [self.align(text) for text in texts]
        waiting = sorted(range(len(texts)), key=lambda index: -len(aligned[index].tokens))
        while waiting:
            chosen = [waiting.pop()]
            while waiting and (
                (len(chosen) + 1) * len(aligned[waiting[-1]].tokens) <= _TOKENS_PER_BATCH
            ):
                chosen.append(waiting.pop())
            traces = self.trace([aligned[index] for index in chosen], Request())
            yield from zip(chosen, traces, strict=True)

    @torch.inference_mode()
    def trace(self, texts: Sequence[Alignment], request: Request) -> list[Trace]:
        """Read tokenized texts as one padded batch."""
        batch = self.batch([text.encoding for text in texts])
        self._check(request, batch)
        with _advice_on_memory():
            reading = self.backbone(batch, request)
        states = torch.stack(reading.states, dim=1).float().cpu().numpy()
        weights = None
        if reading.attention:
            weights = torch.stack(reading.attention, dim=1).float().cpu().numpy()
        traces = []
        for row, text in enumerate(texts):
            end = len(text.tokens)
            attention = None if weights is None else weights[row, :, :, :end, :end]
            aligned = text.text, text.pair, text.encoding, text.unknown_id
            traces.append(Trace(*aligned, states[row, :, :end], attention))
        return traces

    def predict(self, texts: str | Iterable[Any], *, ensemble: Sequence["Model"] = ()) -> Any:
        """A fine-tuned model's answer to each text, or to one, in the labels that it was taught.

        A pair, or a question and its passage, is a tuple. An empty text gets None. With an
        `ensemble`, the probabilities of those classifiers are averaged in.
        """
        is_one = isinstance(texts, str | Mapping)
        examples = as_examples([texts] if is_one else texts, head_of(self).shape)
        found = answers([self, *ensemble], examples)
        return found[0] if is_one else found

    def probabilities(self, texts: str | Iterable[Any], *, ensemble: Sequence["Model"] = ()) -> Any:
        """How sure a fine-tuned model is: for each text, or for one, a dict from its labels to
        probabilities that add up to 1.

        It takes what `predict` takes, and an empty text gets None. For a choice, the keys are the
        choices. For tagging and roles, a text gets `(word, dict)` pairs, with None for a word that
        was not read. Regression and questions have no probabilities.
        """
        is_one = isinstance(texts, str | Mapping)
        examples = as_examples([texts] if is_one else texts, head_of(self).shape)
        found = probabilities([self, *ensemble], examples)
        return found[0] if is_one else found

    def explain(
        self,
        text: str | Mapping[str, Any] | Example,
        pair: str | None = None,
        label: str | None = None,
        *,
        method: str = GRADIENTS,
        steps: int | None = None,
        progress: Progress = silent,
    ) -> Explanation:
        """Why a fine-tuned model answers as it does: a signed score for each word.

        A positive score speaks for `label`, which is the predicted one unless you name another.
        For regression, it raises the number. Give a choice as `{"text": ..., "choices": [...]}`.
        Other tasks cannot be explained.

        `method` is "integrated gradients" or "leave one out". For the first, more `steps` than
        the usual 20 take longer and leave a smaller `gap`. The model itself stays as it is.
        """
        return explain(self, text, pair, label, method, steps, progress)

    def _check(self, request: Request, batch: Batch) -> None:
        alters = request.causal is not None or request.edit_attention is not None
        if alters or request.steps:
            require_internals(self)
        rows, length = batch.ids.shape
        weights = rows * self.backbone.layers * self.backbone.heads * length**2
        if request.attention and weights > _MOST_ATTENTION_WEIGHTS:
            raise TextError(
                f"The attention among {length:,} tokens would take {weights * 4 / 1e9:.1f} GB: "
                "shorten the text, or read it with attention=False."
            )

    def __repr__(self) -> str:
        count = sum(parameter.numel() for parameter in self.backbone.parameters())
        layers = self.backbone.layers
        return f"<Model {self.name}: {layers} layers, {count:,} parameters, on {self.device}>"


@contextmanager
def _advice_on_memory(undo: Callable[[], object] = lambda: None) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        undo()
        raise ModelError(MEMORY_ADVICE) from error


def _sum_of_bits(weights: Tensor) -> Tensor:
    """Unlike a sum of floats, it is the same in any order, and so on any number of threads."""
    return weights.float().view(torch.int32).sum(dtype=torch.int32)


def check_fits(model: Model, tokens: int, what: str) -> None:
    context = model.backbone.context
    if context is not None and tokens > context:
        raise TextError(
            f"The {what} has {tokens:,} tokens and {model.name} reads at most {context:,}: "
            "shorten it."
        )


def require_attention(model: Model) -> None:
    if "attention" not in model.offers:
        raise ModelError(f"{model.name} has no attention: choose a Transformer such as BERT.")


def require_internals(model: Model) -> None:
    if "internals" not in model.offers:
        raise ModelError(f"The blocks of {model.name} cannot be opened: choose BERT or GPT-2.")
