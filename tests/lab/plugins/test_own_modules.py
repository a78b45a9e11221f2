"""A user's attention or block: in a loaded model, in training, and in a run's folder."""

import json
import subprocess
import sys
from functools import partial
from itertools import islice

import numpy as np
import pytest
import torch
from torch import nn

import lab
from lab.finetuning.run import Finetuning
from lab.pretraining.run import Pretraining
from lab.tasks.generation import generate
from lab.weights.runs import weights_of
from tests.hosts import ROOT
from tests.lab.finetuning.toys import backbone, toy
from tests.lab.pretraining.small import CORPUS, SMALL, pretrain
from tests.students import Attention, Block, Even, Heated, choose, share

TEXT = "They play chess in the park."
MODULES = [{"attention": Heated}, {"block": Block}]
each_module = pytest.mark.parametrize("module", MODULES, ids=["attention", "block"])
pytestmark = pytest.mark.filterwarnings("ignore:.*these are untrained")


def heat(model):
    return next(each for name, each in weights_of(model).items() if name.endswith("heat")).item()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["gpt-mini", "bert-mini"])
def test_the_same_equation_reproduces_a_loaded_model(name):
    stock, own = lab.load(name), lab.load(name, attention=Attention)
    assert own.name == f"{name} with Attention"
    np.testing.assert_allclose(own.read(TEXT).attention, stock.read(TEXT).attention, atol=1e-5)
    for (_, a), (_, b) in zip(*(m.read_many([TEXT, "Yes."]) for m in (own, stock)), strict=True):
        np.testing.assert_allclose(a.states, b.states, atol=1e-4)


def test_a_model_generates_through_the_module():
    def written(**module):
        *_, last = islice(generate(lab.load("gpt-mini", **module), "The old"), 6)
        return [step.log_probability for step in last.beams[0].steps]

    stock = pytest.approx(written(), abs=1e-3)
    assert written(attention=Attention) == stock and written(attention=Even) != stock


def test_a_trace_holds_the_weights_that_the_module_computed():
    attention = lab.load("gpt-mini", attention=Even).read(TEXT).attention
    even = np.tri(len(attention[0, 0])) / np.arange(1, len(attention[0, 0]) + 1)[:, None]
    np.testing.assert_allclose(attention, np.broadcast_to(even, attention.shape), atol=1e-6)


def test_new_parameters_and_an_ignored_mask_are_pointed_out():
    class Peeking(Attention):
        def forward(self, x, mask):
            return super().forward(x, torch.ones_like(mask))

    with pytest.warns(UserWarning, match="“Heated” .* untrained: heat and unused"):
        lab.load("gpt-mini", attention=Heated)
    with pytest.warns(UserWarning, match="“Peeking” .* sees later tokens"):
        lab.load("gpt-mini", attention=Peeking)


@each_module
@pytest.mark.parametrize("family", ["gpt", "bert"])
def test_it_is_trained_saved_asked_for_and_resumed(family, module, tmp_path):
    [(role, kind)], unbroken = module.items(), pretrain(family, **module)
    assert heat(unbroken) != 2
    list(Pretraining(family, CORPUS, out=tmp_path, **SMALL[family] | module).events(lambda: True))
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["network"]["code"] == {role: kind.__name__}
    for call in (lab.load, lambda out: pretrain(family, out=out, resume=True)):
        with pytest.raises(lab.LabError, match=rf"needs your {role} .*{role}={kind.__name__}\)"):
            call(tmp_path)
    pretrain(family, out=tmp_path, resume=True, **module)
    loaded = lab.load(tmp_path, device="cpu", **module)
    torch.testing.assert_close(weights_of(loaded), weights_of(unbroken), rtol=0, atol=0)
    np.testing.assert_array_equal(loaded.read(TEXT).states, unbroken.read(TEXT).states)
    with pytest.raises(lab.LabError, match="“Attention” does not fit the run"):
        lab.load(tmp_path, **{role: Attention})
    with pytest.raises(lab.LabError, match="is not in transformers"):
        lab.export(loaded, tmp_path / "out")


FURTHER = [pytest.param(each, marks=pytest.mark.slow) for each in ("frozen", "scratch", "ulmfit")]


@pytest.mark.parametrize("strategy", ["full", "lora", *FURTHER])
@pytest.mark.parametrize(("family", "module"), [("gpt", MODULES[0]), ("bert", MODULES[1])])
def test_it_is_fine_tuned_saved_and_resumed(family, module, strategy, tmp_path):
    parent, rows = pretrain(family, **module), toy("classification")
    options = {"strategy": strategy, "steps": 3, "unfreeze": False, "lm_epochs": 0}
    list(Finetuning(parent, rows, out=tmp_path, **options).events(lambda: True))
    lab.finetune(parent, rows, out=tmp_path, resume=True, quiet=True)
    loaded = lab.load(tmp_path, **module)
    unbroken = lab.finetune(parent, rows, quiet=True, **options)
    torch.testing.assert_close(weights_of(loaded), weights_of(unbroken), rtol=0, atol=0)
    assert (heat(loaded) == heat(parent)) == (strategy in ("frozen", "lora"))


def test_a_parent_that_is_passed_stays_as_it_is():
    parent = backbone("bert")
    before = parent.fingerprint
    options = {"objective": "left-to-right", "attention": Heated}
    further = pretrain("bert", start_from=parent, **options)
    tuned = lab.finetune(parent, toy("classification"), block=Block, steps=1, quiet=True)
    assert 2 not in (heat(further), heat(tuned)) and "causal" in further.offers
    assert parent.fingerprint == before and "internals" in parent.offers


def test_a_class_that_is_redefined_shares_no_cached_result(tmp_path):
    pretrain("gpt", attention=Attention, out=tmp_path)
    redefined = type("Attention", (Even,), {})
    marks = {lab.load(tmp_path, attention=each).fingerprint for each in (Attention, redefined)}
    assert len(marks) == 2


def returning(answer):
    class Mine(Attention):
        def forward(self, x, mask):
            return answer(*super().forward(x, mask))

    return Mine


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (returning(lambda *_: None), "“Mine” returned None for x"),
        (returning(lambda o, w: o), r"“Mine” returned Tensor of shape \(3, 5, 16\)"),
        (returning(lambda o, w: (o, None)), r"“Mine” returned \(Tensor of .*, None\)"),
        (returning(lambda o, w: (o, w[:, 0])), r"\(3, 5, 5\)\) .* and \(3, 2, 5, 5\)"),
        (returning(lambda o, w: (o / 0, w)), "“Mine” returned NaN or infinity"),
        (returning(lambda o, w: o @ w), "“Mine” raised RuntimeError"),
        (returning(lambda o, w: (o, w.mul_(1))), "“Mine” raised .* when its gradient was taken"),
        (nn.ReLU, r"“ReLU” raised TypeError .* made with \(width, heads\)"),
        (lambda width, heads: 7, "“lambda” returned 7"),
        (Attention(16, 2), "“Attention” is one module"),
    ],
)
def test_a_fault_is_named_before_anything_is_written(code, said, tmp_path):
    with pytest.raises(lab.LabError, match=said):
        pretrain("gpt", attention=code, out=tmp_path / "run")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (partial(pretrain, "gpt", compile=True), "leave out compile"),
        (partial(pretrain, "gpt", block=Block), "not both"),
        (partial(lab.load, "ulmfit-mini"), "needs the blocks of a GPT or a BERT"),
    ],
)
def test_what_would_not_run_it_as_given_is_refused(call, said):
    with pytest.raises(lab.LabError, match=said):
        call(attention=Attention)


def test_a_name_in_a_run_is_never_imported(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    pretrain("gpt", attention=Attention, out=(run := tmp_path / "run"))
    record = run / "run.json"
    record.write_text(record.read_text().replace('"Attention"', '"planted.Attention"'))
    with pytest.raises(lab.LabError, match=r"needs your attention “planted\.Attention”"):
        lab.load(run)


@pytest.mark.slow
def test_two_processes_learn_what_one_does_with_all_three(tmp_path):
    (script := tmp_path / "train.py").write_text(
        "from tests.students import *\nfrom tests.lab.pretraining.small import pretrain\n"
        "pretrain('bert', attention=Heated, masking=choose, schedule=share, "
        f"out={str(tmp_path / 'run')!r})"
    )
    launch = [sys.executable, "-m", "torch.distributed.run", "--nnodes=1", "--nproc-per-node=2"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*launch, *meeting, script], check=True, cwd=ROOT, timeout=300)
    one = pretrain("bert", attention=Heated, masking=choose, schedule=share)
    two = lab.load(tmp_path / "run", device="cpu", attention=Heated)
    torch.testing.assert_close(weights_of(two), weights_of(one), atol=1e-4, rtol=1e-3)
