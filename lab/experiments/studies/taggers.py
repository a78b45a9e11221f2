"""BERT and GPT are frozen, and a word is the mean of its pieces' states. A tagger reads a learned
mix of the normalised layers, or only the top one, through a linear map or first through a BiLSTM.
Where GPT gets the BiLSTM so does BERT, as nothing else in either can learn. Each seed learns from
its own four fifths of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from lab.experiments import tasks
from lab.experiments.contest import Entry
from lab.experiments.frozen import PARTS, Reading, contest_of_frozen, learned_from
from lab.experiments.jobs import JobRunner
from lab.experiments.results import Row
from lab.experiments.scoring import score_answers
from lab.models.scalar_mix import ScalarMix
from lab.progress import Progress

_LAYERS = {"mix": slice(None), "top": slice(-1, None), "input": slice(1)}
_ARMS = {  # the family, the layers that are read, and whether there is a BiLSTM
    "BERT": ("bert", "mix", False),
    "GPT": ("gpt", "mix", False),
    "BERT + BiLSTM": ("bert", "mix", True),
    "GPT + BiLSTM": ("gpt", "mix", True),
    "Learned mix": ("bert", "mix", True),
    "Top layer": ("bert", "top", True),
    "Input layer": ("bert", "input", False),
}
_BATCH, _LSTM_WIDTH, _DROPOUT = 16, 64, 0.25


class Tagger(nn.Module):
    def __init__(self, layers: int, width: int, tags: int, has_lstm: bool) -> None:
        super().__init__()
        self.mix, self.dropout = ScalarMix(layers), nn.Dropout(_DROPOUT)
        self.lstm = nn.LSTM(width, _LSTM_WIDTH, bidirectional=True) if has_lstm else None
        self.scores = nn.Linear(2 * _LSTM_WIDTH if has_lstm else width, tags)

    def forward(self, sentences: Sequence[Tensor]) -> Tensor:
        """From (word, layer, width) for each sentence to (word, tag) for them all."""
        states = torch.cat(list(sentences)).float()
        x = self.dropout(self.mix.gamma * (self.mix.shares @ states))
        if self.lstm:
            apart = list(x.split([len(each) for each in sentences]))
            x = torch.cat(unpack_sequence(self.lstm(pack_sequence(apart, enforce_sorted=False))[0]))
        scores: Tensor = self.scores(x)
        return scores


@dataclass(frozen=True)
class Tagging:
    model: str
    task: tasks.Task
    settings: dict[str, Any]
    rate: float
    seed: int

    def run(self, folder: Path, progress: Progress) -> dict[str, Any]:
        train, *scored = (Reading(self.model, self.task, part) for part in PARTS)
        labels = train.rows().labels
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            tagger = self._trained(train, folder, progress).eval()
        found: dict[str, Any] = {"diverged": False}
        for reading in scored:
            with torch.no_grad():
                best = [tagger([each]).argmax(1).tolist() for each in self._read(reading, folder)]
            answers = [
                [(word, labels[tag]) for word, tag in zip(row.words, tags, strict=True)]
                for row, tags in zip(reading.rows(), best, strict=True)
            ]
            found[reading.part] = score_answers(reading.rows(), answers, self.task.metric)
        return found

    def _read(self, reading: Reading, folder: Path) -> list[Tensor]:
        states = torch.from_numpy(reading.states(folder)[:, _LAYERS[self.settings["layers"]]])
        sentences = states.split([len(row.words) for row in reading.rows()])
        return [functional.layer_norm(each, each.shape[-1:]) for each in sentences]

    def _trained(self, reading: Reading, folder: Path, progress: Progress) -> Tagger:
        rows, sentences = reading.rows(), self._read(reading, folder)
        tags = [torch.tensor([rows.labels.index(tag) for tag in row.tags]) for row in rows]
        own = torch.from_numpy(learned_from(len(rows), self.seed))
        epochs = (own[torch.randperm(len(own))] for _ in range(self.settings["epochs"]))
        batches = [batch.tolist() for epoch in epochs for batch in epoch.split(_BATCH)]
        _, layers, width = sentences[0].shape
        tagger = Tagger(layers, width, len(rows.labels), self.settings["bilstm"])
        optimiser = torch.optim.Adam(tagger.parameters(), self.rate, fused=True)
        decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
        for batch in batches:
            progress("Learning the tags", None)
            scores = tagger([sentences[n] for n in batch])
            optimiser.zero_grad()
            torch.autograd.backward(
                functional.cross_entropy(scores, torch.cat([tags[n] for n in batch]))
            )
            optimiser.step()
            decay.step()
        return tagger


class Tagged(Entry):
    def job(self, rate: float, seed: int) -> Tagging:
        return Tagging(str(self.model), self.task, self.settings, rate, seed)


def measure(runner: JobRunner) -> list[Row]:
    size, published = runner.size, {"bert": "bert-base-uncased", "gpt": "openai-gpt"}
    models = size.pick({"bert": "bert-mini", "gpt": "gpt-mini"}, published, published)
    quick = [tasks.TAGS if size.demonstration else tasks.PARTS_OF_SPEECH.sized(150, 100)]
    laptop = [tasks.PARTS_OF_SPEECH.sized(800, 600), tasks.ENTITIES.sized(1200, 700)]
    paper = [tasks.PARTS_OF_SPEECH.sized(6000), tasks.ENTITIES]
    rates, epochs = size.pick((2e-2,), (2e-3, 6e-3, 2e-2), (6e-4, 2e-3, 6e-3)), size.pick(4, 6, 10)
    entries: list[Entry] = [
        Tagged(task, arm, models[kind], rates, {"layers": read, "bilstm": lstm, "epochs": epochs})
        for task in size.pick(quick, laptop, paper)
        for arm, (kind, read, lstm) in _ARMS.items()
    ]
    return contest_of_frozen(runner, entries)
