"""The model that trains is the model that was given: with its replaced and its frozen parts."""

import pytest
import torch
from torch import nn

import lab
from lab.finetuning.run import Finetuning
from lab.models.blocks import SelfAttention
from lab.pretraining.run import Pretraining
from lab.weights.alterations import altered_parts
from lab.weights.copies import private_copy
from lab.weights.runs import weights_of
from tests.lab.finetuning.toys import backbone, finetune, toy
from tests.lab.pretraining.small import CORPUS, FAMILIES, pretrain
from tests.lab.training.toys import difference

NEURAL = FAMILIES[1:]
ROWS = toy("classification", 64, fill=12)
BLOCK = "backbone.blocks.0"


def own(family):
    return private_copy(backbone(family))


def go_on(how, family, model, **options):
    if how == "pretrain":
        return pretrain(family, start_from=model, **options)
    return finetune(model, ROWS, strategy=how, **options)


def moved(model, parent):
    """The names of the parent's weights that differ. New tokens' rows do not count."""
    now = weights_of(model)
    return {
        n for n, old in weights_of(parent).items() if n in now and (now[n][: len(old)] != old).any()
    }


class Gated(SelfAttention):
    def __init__(self, settings):
        super().__init__(settings, 0)
        self.gate = nn.Linear(settings.width, 1)

    def forward(self, x, *rest):
        return super().forward(x, *rest) * self.gate(x).sigmoid()


def gated(family):
    model = own(family)
    model.backbone.blocks[0].attention = Gated(model.backbone.settings)
    return model


@pytest.mark.parametrize("how", ["pretrain", "full", "scratch", "ulmfit"])
@pytest.mark.parametrize("family", ["bert", "gpt"])
def test_a_replaced_module_is_trained_in_a_copy(family, how):
    parent = gated(family)
    before = private_copy(parent)
    model = go_on(how, family, parent)
    assert type(model.backbone.blocks[0].attention) is Gated
    assert f"{BLOCK}.attention.gate.weight" in moved(model, parent)
    assert not moved(parent, before)


def test_from_scratch_keeps_no_weight_of_a_replaced_module():
    parent = gated("bert")
    model = Finetuning(parent, ROWS, strategy="scratch").model
    assert {f"{BLOCK}.attention.{part}.weight" for part in ("gate", "key")} <= moved(model, parent)
    parent.backbone.blocks[0].scale = nn.Parameter(torch.ones(1))
    with pytest.raises(lab.LabError, match=rf"{BLOCK} .*reset_parameters"):
        finetune(parent, ROWS, strategy="scratch")


@pytest.mark.parametrize("how", ["pretrain", "full"])
@pytest.mark.parametrize("family", NEURAL)
def test_a_hook_takes_part_in_training(family, how):
    parent, learning = own(family), []
    part = parent.backbone.blocks[0] if "attention" in parent.offers else parent.backbone.lstms[0]
    part.register_forward_hook(lambda module, *_: learning.append(module.training))
    go_on(how, family, parent)
    assert sum(learning) == 3


@pytest.mark.parametrize("how", ["pretrain", "full"])
def test_a_subclass_of_the_network_learns_its_own_weights(how):
    parent = own("gpt")

    class Scaled(type(parent.backbone)):
        def finish(self, states):
            return self.scale * super().finish(states)

    parent.backbone.__class__, parent.backbone.scale = Scaled, nn.Parameter(torch.ones(1))
    assert "backbone.scale" in moved(go_on(how, "gpt", parent), parent)


@pytest.mark.parametrize("family", ["bert", "gpt"])
def test_a_changed_word_head_gives_the_loss(family):
    parent = own(family)
    parent.heads["lm"].register_forward_hook(lambda _, __, scores: 0 * scores)
    events = Pretraining(family, CORPUS, start_from=parent, held_out_tokens=100).events()
    first = next(event for event in events if hasattr(event, "perplexity"))
    assert first.perplexity == pytest.approx(len(parent.tokenizer), rel=1e-3)


def test_the_runs_dropout_reaches_a_replaced_module_but_not_a_rate_that_the_user_set():
    parent = gated("bert")
    parent.backbone.dropout.p = 0.5
    tuned = finetune(parent, ROWS, dropout=0.2).backbone
    assert (tuned.blocks[0].attention.dropout.p, tuned.dropout.p) == (0.2, 0.5)


@pytest.mark.parametrize("family", ["word2vec", "elmo", "ulmfit"])
def test_a_change_that_training_would_pass_over_is_refused(family):
    parent = own(family)
    parent.backbone.register_forward_hook(lambda *_: None)
    with pytest.raises(lab.LabError, match="never calls"):
        pretrain(family, start_from=parent)


def test_a_function_that_wraps_the_parents_module_is_refused():
    parent = own("bert")
    attention = parent.backbone.blocks[0].attention
    stock = attention.forward
    attention.forward = lambda *given: 2 * stock(*given)
    with pytest.raises(lab.LabError, match="subclass"):
        finetune(parent, ROWS)


CHANGES = {
    "attention": lambda net: setattr(net.blocks[0], "attention", Gated(net.settings)),
    "activation": lambda net: setattr(net.blocks[0], "activate", torch.relu),
    "order": lambda net: setattr(net.blocks[0], "pre_norm", True),
    "hook": lambda net: net.blocks[0].expand.register_forward_pre_hook(lambda *_: None),
    "tie": lambda net: setattr(net.blocks[0].attention, "key", net.blocks[0].attention.query),
    "removal": lambda net: net.blocks.pop(0),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_network_is_never_stored_as_the_stock_one(change, tmp_path):
    model, out = own("bert"), tmp_path / "out"
    CHANGES[change](model.backbone)
    for store in (
        lambda: finetune(model, ROWS, out=out),
        lambda: pretrain("bert", start_from=model, out=out),
        lambda: lab.export(model, out),
    ):
        with pytest.raises(lab.LabError, match=rf"changed in Python \({BLOCK}"):
            store()
    assert not out.exists()


@pytest.mark.parametrize("family", FAMILIES)
def test_what_the_lab_loads_or_trains_counts_as_stock(family):
    mini = lab.load(f"{family}-mini", device="cpu")
    assert altered_parts(mini) == altered_parts(finetune(mini, ROWS, steps=1, dropout=0.3)) == []


@pytest.mark.parametrize("how", ["pretrain", "full", "ulmfit"])
@pytest.mark.parametrize("family", FAMILIES)
def test_frozen_parameters_stay_and_the_rest_learn(family, how):
    parent = own(family)
    go_on(how, family, parent)  # a language model in the cache must not stand in for the next
    frozen = {*parent.backbone.layer_groups()[0]}
    for parameter in frozen:
        parameter.requires_grad_(False)
    names = {f"backbone.{n}" for n, each in parent.backbone.named_parameters() if each in frozen}
    changed = moved(model := go_on(how, family, parent), parent)
    assert not names & changed
    assert changed or (family == "word2vec" and how != "pretrain")
    assert {
        f"backbone.{n}" for n, p in model.backbone.named_parameters() if not p.requires_grad
    } == names


def test_a_resumed_run_keeps_them_frozen(tmp_path):
    parent = own("bert")
    parent.backbone.blocks[0].attention.requires_grad_(False)
    run = Finetuning(parent, ROWS, steps=3, out=tmp_path, device="cpu")
    assert any("Frozen" in note for note in run.notes)
    list(run.events(stop=lambda: True))
    resumed = finetune(lab.load(tmp_path), ROWS, out=tmp_path, resume=True)
    assert difference(resumed, finetune(parent, ROWS)) == 0


def test_what_an_earlier_run_froze_for_itself_learns_in_the_next():
    first = finetune(
        pretrain("bert", start_from=own("bert"), next_sentence=False), ROWS, strategy="frozen"
    )
    assert {"backbone.pooler.weight", "backbone.tokens.weight"} <= moved(
        finetune(first, ROWS), first
    )


def test_a_model_with_nothing_to_learn_is_refused():
    parent = own("gpt")
    parent.backbone.requires_grad_(False)
    with pytest.raises(lab.LabError, match="Every parameter is frozen"):
        pretrain("gpt", start_from=parent)
