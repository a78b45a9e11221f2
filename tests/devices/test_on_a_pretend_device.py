"""The views and the training on a device that is not the CPU."""

import threading
import time

import numpy as np
import pytest
import torch

import lab
import widgets
from lab.analysis.lexicon import built_in_sentences
from lab.devices import mps
from lab.pretraining.run import Pretraining
from lab.weights.copies import private_copy
from tests.lab.finetuning.toys import backbone, toy
from tests.lab.pretraining.small import CORPUS, FAMILIES, SMALL, pretrain
from tests.lab.training.toys import difference
from tests.pretend_device import pretend_device
from widgets.frame.runners import InlineRunner, ManualRunner, ThreadRunner

SOME_SENTENCES = built_in_sentences()[:30]
_FEW_SHOTS = {"run": 1, "items": 2, "draws": 1, "most_shots": 1}
VIEWS = [
    ("Polysemy", {"model": "bert"}),
    ("Vectors", {}),
    ("Recurrent", {"model": "elmo"}),
    ("Recurrent", {"model": "ulmfit"}),
    ("Attention", {"model": "bert-mini", "compare": "gpt-mini"}),
    ("Prompting", {"model": "gpt-mini", "compare": "", "tokens": 3, **_FEW_SHOTS}),
    ("Prompting", {"model": "ulmfit-mini", "compare": "", "tokens": 3, "method": "beam"}),
    *(
        ("Masking", {"model": "bert-mini", "compare": "gpt-mini", "tab": tab, "trials": 1})
        for tab in ("input", "draw", "strategies", "blanks", "itself", "next")
    ),
    ("Schedules", {"model": "ulmfit", "steps": 2, "pinned": [], "lm": False}),
    ("Transfer", {"model": "bert", "data": "demo-sentiment", "labels": 10, "seeds": 1}),
]


@pytest.fixture
def device(monkeypatch):
    monkeypatch.setattr("widgets.frame.registry._loaded", {})
    with pretend_device("mps") as device:
        yield device


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda x: x + torch.ones(2, 2), "same device"),
        (lambda x: torch.ones(2)[x[0].long()], "same device"),
        (lambda x: (2 * x).numpy(), "to numpy"),
        (np.asarray, "to numpy"),
        (lambda x: x.double(), "float64"),
        (lambda _: torch.from_numpy(np.ones(2)).to("mps"), "float64"),
        (lambda x: torch.ops.aten.tanh_backward(x[0], x[0], grad_input=x[:, 0]), "strided"),
    ],
)
def test_the_pretend_device_refuses_what_a_real_one_would(device, mistake, said):
    with pytest.raises((RuntimeError, TypeError), match=said):
        mistake(torch.ones(2, 2, device="mps"))


def test_it_also_watches_our_own_backward_passes(device, monkeypatch):
    def write(place, through, *given):
        through(*given, grad_input=place)

    monkeypatch.setattr("lab.models.elmo_lstm._write", write)
    with pytest.raises(RuntimeError, match="strided"):
        pretrain("elmo", device="mps", length=4)


@pytest.mark.parametrize(("name", "settings"), VIEWS)
def test_a_view_draws(device, name, settings, monkeypatch, tmp_path):
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path))  # a cached result would prove nothing
    monkeypatch.setattr("lab.finetuning.race_rates.steps_for", lambda _: 2)
    monkeypatch.setattr("lab.finetuning.trial._MOST_HELD_OUT", 12)
    monkeypatch.setattr("lab.analysis.lexicon.built_in_sentences", lambda: SOME_SENTENCES)
    monkeypatch.setattr("lab.finetuning.forgetting._sentences", lambda: SOME_SENTENCES)
    if (family := settings.get("model")) in FAMILIES:  # a mini would take long here
        settings = settings | {"model": private_copy(backbone(family)).to("mps")}
    model = {key: settings[key] for key in ("model", "compare") if settings.get(key)}
    view = getattr(widgets, name)(**model, runner=(runner := ManualRunner()))
    view.update(**settings)
    runner.run()
    view._details_to_record()
    assert view.status["state"] == "ready" and device.calls
    assert {each["device"] for each in view.data["models"]} == {"MPS"}


def test_the_pretraining_view_steps(device):
    view = widgets.Pretraining("word2vec", runner=InlineRunner())
    view.step()
    assert view._trainer.watched.step == 1 and view._trainer.watched.run.model.device.type == "mps"


@pytest.mark.parametrize(("family", "kind"), [*((f, "mps") for f in FAMILIES), ("bert", "cuda")])
def test_a_family_pretrains_resumes_and_fine_tunes(family, kind, tmp_path):
    short = {"length": 6} if family in ("elmo", "ulmfit") else {}
    with pretend_device(kind):
        pretrain(family, device=kind, out=tmp_path, steps=1, **short)
        model = lab.pretrain(family, out=tmp_path, resume=True, steps=2, quiet=True)
        tuned = lab.finetune(model, toy("classification"), steps=2, quiet=True)
        assert model.device.type == tuned.device.type == kind
        assert sum(tuned.probabilities("the fox").values()) == pytest.approx(1)
        assert tuned.explain("the fox", steps=2).scores is not None


def test_the_threads_of_views_and_of_the_notebook_take_turns(device):
    x, failures, done = torch.ones(2, device="mps"), [], threading.Semaphore(0)
    device.fault = lambda _, result: time.sleep(0.002) or result  # so that calls would overlap

    def job():
        try:
            for _ in range(20):
                x.sum()
        except RuntimeError as error:
            failures.append(error)
        done.release()

    def failures_among_three(start):
        failures.clear()
        start("picture"), start("question"), job()
        assert all(done.acquire(timeout=60) for _ in range(3))
        return len(failures)

    assert failures_among_three(lambda _: threading.Thread(target=job).start())
    runner = ThreadRunner()
    assert not failures_among_three(lambda lane: runner.submit(job, lane))


def test_word2vec_makes_few_shapes_in_a_hundred_steps(device):
    objective = Pretraining("word2vec", CORPUS).objective
    batches = (objective.draw(step, range(objective.rows)).tensors for step in range(100))
    assert len({tuple(each.shape for each in batch.values()) for batch in batches}) <= 8


@pytest.mark.parametrize("form", [{}, {"negatives": 0}, {"architecture": "cbow"}])
def test_its_padding_changes_neither_the_losses_nor_the_weights(device, form):
    options = SMALL["word2vec"] | form | {"batched": True, "report_every": 1, "batch": 8}
    runs = [Pretraining("word2vec", CORPUS, **options | {"device": d}) for d in ("cpu", "mps")]
    plain, padded = ([getattr(event, "loss", 0) for event in run.events()] for run in runs)
    assert padded == pytest.approx(plain, rel=1e-4)
    assert difference(runs[0].model, runs[1].model.to("cpu")) < 1e-5


def test_compiled_graphs_are_dropped_once_there_are_many(device, monkeypatch):
    monkeypatch.setattr(mps, "MOST_SHAPES", 3)
    model = lab.load("word2vec-mini")
    for words in (1, 2, 3, 1, 2, 3):
        model.read("play " * words)
    assert device.emptied == 0
    model.read("play " * 4)
    assert device.emptied == 1
