"""What holds for all five families, each trained here at its size tiny."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import lab
import widgets
from lab.models.backbone import Request
from lab.pretraining.run import Pretraining
from lab.training.events import Evaluated
from lab.training.log import read_events
from lab.training.loop import take_step
from lab.training.measures import Tally
from lab.training.process_group import ProcessGroup
from lab.training.state import State
from tests.lab.pretraining.small import CORPUS, FAMILIES, SMALL, pretrain
from tests.lab.training.toys import difference, of
from widgets.frame.runners import InlineRunner
from widgets.masking.settings import Tab as MaskingTab

TEXT = "The children play by the river."
VARIANTS = {
    **{family: (family, {}) for family in FAMILIES},
    "backward ulmfit": ("ulmfit", {"backward": True}),
    "left-to-right bert": ("bert", {"objective": "left-to-right"}),
    "leaking bert": ("bert", {"objective": "leaking"}),
}
BY_AUTOGRAD = {"word2vec": {"batched": True}}
WITHOUT_DROPOUT = {family: BY_AUTOGRAD.get(family, {"dropout": 0}) for family in FAMILIES}
each_family = pytest.mark.parametrize("family", FAMILIES)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    @cache
    def train(name):
        family, settings = VARIANTS[name]
        out, steps = tmp_path_factory.mktemp("run"), 3 if settings else 30
        return lab.pretrain(family, CORPUS, steps=steps, out=out, device="cpu", **settings)

    return train


@each_family
def test_it_learns(trained, family):
    first, last = of(Evaluated, read_events(Path(trained(family).name) / "events.jsonl"))
    assert last.loss < 0.95 * first.loss
    assert family == "word2vec" or last.perplexity < 0.7 * first.perplexity


@pytest.mark.slow
def test_the_tiny_gpt_learns_more_than_how_common_its_tokens_are():
    run = Pretraining("gpt", CORPUS, steps=150, batch=16, length=32)
    counts = np.bincount(run.objective.ids, minlength=len(run.model.tokenizer)) + 1
    by_frequency = -np.log(counts / counts.sum())[run.objective.held_ids[1:]].mean()
    assert of(Evaluated, run.events())[-1].loss < by_frequency - 0.1


@each_family
def test_two_reads_agree_and_so_does_the_saved_model(trained, family):
    model = trained(family)
    first = model.read(TEXT)
    model.read("Something else is read in between.")
    loaded = lab.load(model.name, device="cpu")
    assert np.array_equal(model.read(TEXT).states, first.states)
    assert np.array_equal(loaded.read(TEXT).states, first.states)
    assert (difference(loaded, model), loaded.offers) == (0, model.offers)
    assert first.vector("play").shape == (model.backbone.layers + 1, first.states.shape[2])


@pytest.mark.parametrize("name", VARIANTS)
def test_padding_and_batch_mates_change_nothing(trained, name):
    model = trained(name)
    texts = ["Yes.", TEXT, "A much longer sentence about a zyzzyva stands beside the other two."]
    for text, together in zip(
        texts, model.trace(list(map(model.align, texts)), Request()), strict=True
    ):
        np.testing.assert_allclose(together.states, model.read(text).states, atol=2e-5)


@each_family
def test_layer_groups_hold_each_parameter_once(trained, family):
    backbone = trained(family).backbone
    grouped = [id(each) for group in backbone.layer_groups() for each in group]
    assert sorted(grouped) == sorted(map(id, backbone.parameters()))


def moved_guesses(model, head):
    """Which positions' guesses change when one word does, and where that word is."""
    texts = [model.align(f"the old man {word} the small house") for word in ("and", "of")]
    [changed] = np.flatnonzero(texts[0].ids != texts[1].ids)
    with torch.no_grad():
        scores = model.heads[head](
            model.backbone(model.batch([t.encoding for t in texts])).states[-1]
        )
    return (scores[0] - scores[1]).abs().amax(-1).numpy() > 0, changed


@pytest.mark.parametrize(
    ("name", "head", "directions"),
    [
        ("gpt", "lm", [1]),
        ("left-to-right bert", "lm", [1]),
        ("ulmfit", "lm", [1]),
        ("backward ulmfit", "previous_word", [-1]),
        ("elmo", "both_ways", [1, -1]),
    ],
)
def test_no_direction_sees_its_own_target(trained, name, head, directions):
    moved, changed = moved_guesses(trained(name), head)
    for found, direction in zip(moved.reshape(len(moved), -1).T, directions, strict=True):
        assert not found[direction * (np.arange(len(found)) - changed) < 0].any()
        assert found[changed + direction]


def test_the_leaking_model_does_see_its_target(trained):
    moved, changed = moved_guesses(trained("leaking bert"), "leaking_lm")
    assert moved[changed - 1]


@pytest.mark.slow
@each_family
def test_nothing_is_learned_from_random_words(family):
    """In training too, no target reaches its own guess: the loss stays at the words' entropy."""
    rng = np.random.default_rng(0)
    words = np.array([*"abcdefghijklmnopqrst"])
    texts = [" ".join(words[rng.integers(20, size=100)]) for _ in range(600)]
    settings = {"mask_shares": (1, 0, 0)} if family == "bert" else {}
    last = of(Evaluated, Pretraining(family, texts, steps=150, **settings).events())[-1]
    assert last.perplexity > 19 if last.perplexity else last.loss > 2.5


@each_family
def test_resuming_is_exact_and_the_seed_decides(family, tmp_path):
    options = {"steps": 5, "seed": 3} | ({"dropout": 0.1} if family in ("gpt", "bert") else {})
    run = Pretraining(family, CORPUS, out=tmp_path, **SMALL[family] | options)
    assert list(run.events(stop=lambda: run.state.position.step == 1))[-1].stopped
    resumed = lab.pretrain(family, out=tmp_path, resume=True, device="cpu")
    assert difference(resumed, pretrain(family, **options)) == 0
    assert difference(resumed, pretrain(family, **options | {"seed": 4})) > 0


@each_family
def test_accumulation_equals_the_whole_batch(family):
    whole, sliced = (pretrain(family, accumulate=n, **WITHOUT_DROPOUT[family]) for n in (1, 3))
    assert difference(whole, sliced) < 1e-4


@each_family
def test_pretraining_goes_on_from_a_copy_of_a_loaded_model(trained, family, tmp_path):
    parent = trained(family)
    child = pretrain(family, "demo-sentiment", start_from=parent, out=tmp_path, rate=1e-4)
    assert 0 < difference(child, parent) < 0.01
    assert difference(parent, lab.load(parent.name)) == difference(child, lab.load(tmp_path)) == 0
    with pytest.raises(lab.LabError, match="cannot be trained as"):
        pretrain("gpt" if family == "bert" else "bert", start_from=parent)


class OneDevice(TorchDispatchMode):
    """A GPU refuses tensors that were left on the CPU. The meta device lets some pass."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        tensors = [t for t in tree_leaves((args, kwargs)) if torch.is_tensor(t) and t.ndim]
        assert len({t.device for t in tensors}) <= 1, f"{func} mixes devices"
        return func(*args, **(kwargs or {}))


@pytest.mark.parametrize(
    ("family", "settings"),
    [*VARIANTS.values(), ("bert", {"masking": "span", "span_boundary": True, "dropout": 0.1})],
)
def test_a_step_misplaces_no_tensor_and_reads_no_value(family, settings):
    """Meta tensors have no values, so whatever would make a host wait for its GPU fails."""
    settings = settings | ({} if family == "word2vec" else {"length": 6})
    run = Pretraining(family, CORPUS, **SMALL[family] | settings | BY_AUTOGRAD.get(family, {}))
    state = State(
        run.objective, replace(run.plan, accumulate=2), ProcessGroup(torch.device("meta"))
    )
    tally = Tally(run.objective)
    with OneDevice():
        for state.position.step in range(2):
            assert take_step(state, 1e-3, tally) > 0
    assert all(each.is_meta for each in tally.sums.values())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
@each_family
def test_it_learns_on_a_gpu(family, precision, tmp_path):
    run = Pretraining(family, CORPUS, steps=60, device="cuda", precision=precision, out=tmp_path)
    first, last = of(Evaluated, run.events())
    assert last.loss < 0.95 * first.loss
    on_cpu = lab.load(tmp_path, device="cpu").read(TEXT).states
    np.testing.assert_allclose(run.model.read(TEXT).states, on_cpu, atol=1e-2)


@pytest.mark.slow
@each_family
def test_it_learns_in_mixed_precision(family):
    options = {"steps": 30, "precision": "bf16", "held_out_tokens": 500}
    run = Pretraining(family, CORPUS, **options, **BY_AUTOGRAD.get(family, {}))
    first, last = of(Evaluated, run.events())
    assert last.loss < 0.97 * first.loss


@pytest.mark.slow
@each_family
def test_it_works_in_polysemy(trained, family):
    model = trained(family)
    view = widgets.Polysemy(model, runner=InlineRunner())
    assert (view.status["state"], view.data["models"][0]["name"]) == ("ready", model.name)


@pytest.mark.parametrize("name", ["gpt", "bert", "left-to-right bert", "leaking bert"])
def test_it_works_in_attention(trained, name):
    view = widgets.Attention(trained(name), runner=InlineRunner())
    assert (view.status["state"], view.data["models"][0]["name"]) == ("ready", trained(name).name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tab", "causal"),
    [
        *((tab, "gpt") for tab in get_args(MaskingTab)),
        ("blanks", "ulmfit"),
        ("blanks", "left-to-right bert"),
    ],
)
def test_it_works_in_masking(trained, tab, causal):
    view = widgets.Masking(trained("bert"), compare=trained(causal), tab=tab, runner=InlineRunner())
    assert (view.status["state"], view.data["tab"]) == ("ready", tab)
    assert "'explanation'" not in repr(view.data)  # which stands in for a picture


@pytest.mark.slow
@pytest.mark.parametrize("tab", ["probability", "generate", "few-shot"])
@pytest.mark.parametrize("name", ["gpt", "ulmfit", "left-to-right bert"])
def test_it_works_in_prompting(trained, name, tab):
    options = {"compare": None, "tab": tab, "run": tab == "few-shot"}
    view = widgets.Prompting(trained(name), runner=InlineRunner(), **options)
    assert view.status["state"] == "ready"
    assert view.data[tab]
