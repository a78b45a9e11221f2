"""Writing text one token at a time: greedily, by sampling, or with a beam search."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from lab.errors import LabError, quoted
from lab.model import Model, check_fits
from lab.progress import Progress, silent
from lab.tasks.prefix import Prefix
from lab.tasks.prompt_tokens import prompt_ids, spell, without_last_spaces
from lab.tasks.scoring import Candidate, likeliest
from lab.text.checks import check_text

Method = Literal["greedy", "sample", "beam"]
Ending = Literal["end of text", "length", "context"]


@dataclass(frozen=True)
class Decoding:
    """How to choose each token. The beam's defaults are those of the GPT-3 paper."""

    method: Method = "greedy"
    tokens: int = 40  # the most to write
    temperature: float = 1.0
    top_k: int = 0  # 0 keeps all
    top_p: float = 1.0
    seed: int = 0
    beams: int = 4
    length_penalty: float = 0.6

    def __post_init__(self) -> None:
        rules = {
            "method": (self.method in ("greedy", "sample", "beam"), "greedy, sample or beam"),
            "tokens": (self.tokens >= 1, "1 or more"),
            "temperature": (0 < self.temperature < math.inf, "a number above 0"),
            "top_k": (self.top_k >= 0, "0 (for all) or more"),
            "top_p": (0 < self.top_p <= 1, "above 0 and at most 1"),
            "beams": (self.beams >= 1, "1 or more"),
        }
        for name, (holds, wanted) in rules.items():
            if not holds:
                raise LabError(f"{name} cannot be {quoted(getattr(self, name))}: make it {wanted}.")


GREEDY = Decoding()


@dataclass(frozen=True)
class Step:
    """One token that was written, and what else might have been."""

    id: int
    log_probability: float  # the model's own, before temperature and cuts
    candidates: tuple[Candidate, ...]
    chances: tuple[float, ...] = ()  # sampling: each candidate's chance of being drawn
    chance: float | None = None  # sampling: this token's
    kept: int | None = None  # sampling: how many tokens had a chance


@dataclass(frozen=True)
class Beam:
    """One text so far."""

    steps: tuple[Step, ...] = ()
    log_probability: float = 0.0

    @property
    def ids(self) -> list[int]:
        return [step.id for step in self.steps]

    def then(self, step: Step) -> "Beam":
        return Beam((*self.steps, step), self.log_probability + step.log_probability)


@dataclass(frozen=True)
class Generation:
    """The state after a step. Greedy search and sampling have one beam."""

    text: str  # of the best beam, without the prompt or an end-of-text token
    beams: tuple[Beam, ...]  # the best first
    ending: Ending | None  # why there is no further step

    @property
    def ids(self) -> list[int]:
        return self.beams[0].ids


def generate(
    model: Model,
    prompt: str,
    decoding: Decoding = GREEDY,
    *,
    top: int = 10,
    progress: Progress = silent,
) -> Iterator[Generation]:
    """Continue `prompt`, and yield the state after each token. Leave the loop to stop.

    >>> *_, last = generate(model, "The lecture began", Decoding("sample", top_p=0.9))
    >>> last.text
    """
    prefix = Prefix(model)
    if prompt.strip():
        check_text(prompt, "prompt")
    ids = prompt_ids(model, prompt)
    check_fits(model, len(ids), "prompt")
    room = (model.backbone.context or math.inf) - len(ids) + 1  # the last is written, not read
    most = int(min(decoding.tokens, room))
    limit: Ending = "context" if most < decoding.tokens else "length"
    eos = model.tokenizer.roles.get("eos")
    search = _beam_search if decoding.method == "beam" else _one_path
    predicted = prefix.predict(prefix.read([ids], progress)[:, -1])
    for beams, is_last in search(prefix, predicted, decoding, most, top):
        written, ending = beams[0].ids, None
        if is_last:
            ending = "end of text" if written[-1] == eos else limit
        text = spell(model.tokenizer, [token for token in written if token != eos])
        if prompt != without_last_spaces(prompt):  # the prompt has the first token's space already
            text = text.removeprefix(" ")
        yield Generation(text, tuple(beams), ending)


def sampling_chances(log_probabilities: Tensor, decoding: Decoding) -> Tensor:
    """Each token's chance of being drawn: temperature, then top-k, then top-p."""
    scores = (log_probabilities - log_probabilities.max()) / decoding.temperature
    if 0 < decoding.top_k < len(scores):
        scores = scores.masked_fill(scores < scores.topk(decoding.top_k).values[-1], -math.inf)
    if decoding.top_p < 1:
        ordered, order = scores.softmax(dim=-1).sort(descending=True)
        before = ordered.cumsum(dim=-1) - ordered  # the token that crosses p is still kept
        scores = scores.index_fill(0, order[before >= decoding.top_p], -math.inf)
    return scores.softmax(dim=-1)


def _one_path(
    prefix: Prefix, predicted: Tensor, decoding: Decoding, most: int, top: int
) -> Iterator[tuple[list[Beam], bool]]:
    model, beam = prefix.model, Beam()
    dice = torch.Generator().manual_seed(decoding.seed)
    while True:
        row = predicted[0].cpu()
        candidates = likeliest(model, row, top, beam.ids)
        if decoding.method == "greedy":
            token = int(row.argmax())
            beam = beam.then(Step(token, float(row[token]), candidates))
        else:
            chances = sampling_chances(row, decoding)
            token = int(torch.multinomial(chances, 1, generator=dice))
            listed = tuple(chances[[each.id for each in candidates]].tolist())
            own, kept = float(chances[token]), int(chances.count_nonzero())
            beam = beam.then(Step(token, float(row[token]), candidates, listed, own, kept))
        is_last = token == model.tokenizer.roles.get("eos") or len(beam.steps) == most
        yield [beam], is_last
        if is_last:
            return
        predicted = prefix.predict(prefix.read([[token]])[:, -1])


def _beam_search(
    prefix: Prefix, predicted: Tensor, decoding: Decoding, most: int, top: int
) -> Iterator[tuple[list[Beam], bool]]:
    """Keep the likeliest few texts at every length. Longer texts are always less likely, so
    finished ones are compared by log-probability / length ** length_penalty."""

    def merit(beam: Beam) -> float:
        return float(beam.log_probability / len(beam.steps) ** decoding.length_penalty)

    model, width = prefix.model, decoding.beams
    eos, vocabulary = model.tokenizer.roles.get("eos"), predicted.shape[1]
    running, finished = [Beam()], list[Beam]()
    for length in range(1, most + 1):
        predicted = predicted.cpu()
        candidates = [
            likeliest(model, row, top, beam.ids)
            for row, beam in zip(predicted, running, strict=True)
        ]
        totals = predicted + torch.tensor([[beam.log_probability] for beam in running])
        best = totals.flatten().topk(min(2 * width, totals.numel()))  # half may end here
        going = []
        for rank, place in enumerate(best.indices.tolist()):
            row, token = divmod(place, vocabulary)
            beam = running[row].then(Step(token, float(predicted[row, token]), candidates[row]))
            if token != eos and length < most:
                going.append((row, beam))
            elif rank < width:
                finished.append(beam)
        finished = sorted(finished, key=merit, reverse=True)[:width]
        running = [beam for _, beam in going[:width]]
        if not running or (len(finished) == width and merit(running[0]) <= merit(finished[-1])):
            yield finished, True
            return
        yield running, False
        prefix.keep_rows([row for row, _ in going[:width]])
        predicted = prefix.predict(prefix.read([[beam.steps[-1].id] for beam in running])[:, -1])


def complete(
    model: Model,
    prompts: Sequence[str],
    is_done: Callable[[int, list[int]], bool],
    *,
    progress: Progress = silent,
) -> list[list[int]]:
    """Continue many prompts greedily, each until `is_done(its position, its new tokens)`, the end
    of the text or the end of the context. What they all start with is read once."""
    shared = Prefix(model)
    rows = [prompt_ids(model, prompt) for prompt in prompts]
    if not rows:
        return []
    lengths = [len(row) for row in rows]
    check_fits(model, max(lengths), "prompt")
    shared = shared.through(rows, progress)
    eos, context = model.tokenizer.roles.get("eos"), model.backbone.context or math.inf
    done = 0
    for batch in shared.batches(lengths):
        prefix, end = shared.branched(len(batch)), lengths[batch[0]]
        while batch:
            progress("Writing the answers", done / len(rows))
            # The rows move in step: one whose prompt is longer reads on while the others write.
            states = prefix.read([rows[row][len(prefix) : end] for row in batch], progress)[:, -1]
            writing = [at for at, row in enumerate(batch) if len(rows[row]) == end]
            tokens = prefix.predict(states[writing]).argmax(dim=-1).tolist() if writing else []
            ended = set()
            for at, token in zip(writing, tokens, strict=True):
                row = batch[at]
                rows[row].append(token)
                if token == eos or end >= context or is_done(row, rows[row][lengths[row] :]):
                    ended.add(at)
            staying = [at for at in range(len(batch)) if at not in ended]
            if ended and staying:
                prefix.keep_rows(staying)
            batch, end, done = [batch[at] for at in staying], end + 1, done + len(ended)
    return [row[length:] for row, length in zip(rows, lengths, strict=True)]
