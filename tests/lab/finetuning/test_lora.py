"""LoRA against peft, against the merged network, and as a strategy among the others."""

import copy
import json
import subprocess
import sys

import peft
import pytest
import torch
import transformers
from torch import nn

import lab
from apps.cli import main
from lab.finetuning.evaluation import evaluate
from lab.finetuning.lora_network import Lora
from lab.finetuning.lora_targets import find_targets
from lab.finetuning.run import Finetuning, parent_name
from lab.finetuning.settings import TASKS, Tuning
from lab.models.adapter import Adapter
from lab.models.backbone import Batch
from lab.models.static import Static
from lab.training.events import Noted
from lab.weights.alterations import altered_parts
from lab.weights.copies import private_copy
from lab.weights.runs import weights_of
from tests.hosts import free_port
from tests.lab.finetuning.toys import backbone, finetune, toy
from tests.lab.pretraining.small import FAMILIES, pretrain
from tests.lab.training.test_given_model import Gated, gated, moved
from tests.lab.training.toys import difference

TUNING = Tuning(rate=1, rank=3, alpha=5)
IDS = torch.tensor([[5, 9, 7, 21, 9], [8, 6, 30, 11, 12]])
ROWS = toy("classification")
SIZE = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 300}
ARCHITECTURES = {
    "roberta": {"intermediate_size": 16},
    "llama": {"intermediate_size": 16, "num_key_value_heads": 1},
    "gpt2": {},  # fused, in a Conv1D
    "gpt_neox": {"intermediate_size": 16},  # fused, head by head
    "bloom": {},
    "deberta-v2": {"intermediate_size": 16},
}
CHANGED = {
    "word2vec": {"table"},
    "elmo": {"input_weight", "hidden_weight"},
    "ulmfit": {"input_weight", "hidden_weight"},
    "gpt": {"query", "value"},
    "bert": {"query", "value"},
}


def lora_of(network):
    """With factors that are no longer zero."""
    lora = Lora(network.requires_grad_(False), TUNING)
    for each in lora.adapted:
        nn.init.normal_(each.factors.b, std=0.3)
    lora.attach()
    return lora


def top(network):
    """Its states, after a backward pass of a loss that no normalisation cancels."""
    states = network(Batch(IDS)).states[-1]
    (states * torch.arange(states.numel()).view_as(states).sin()).sum().backward()
    return states


def learning(module):
    return sum(each.numel() for each in module.parameters() if each.requires_grad)


def assert_same_as_peft(ours, theirs, part=lambda network: network, **config):
    """`part` gives the module that peft is shown."""
    lora = lora_of(ours)
    wrapped = peft.get_peft_model(part(theirs), peft.LoraConfig(r=3, lora_alpha=5, **config))
    layers = [each for each in theirs.modules() if isinstance(each, peft.tuners.lora.LoraLayer)]
    pairs = []
    for layer, matrix in zip(layers, lora.adapted, strict=True):
        pairs += [(layer.lora_A.default.weight, matrix.factors.a)]
        pairs += [(layer.lora_B.default.weight, matrix.factors.b)]
    for their, our in pairs:
        their.data.copy_(our)
    assert learning(lora) + learning(ours) == wrapped.get_nb_trainable_parameters()[0]
    torch.testing.assert_close(top(ours), top(theirs.eval()), atol=1e-4, rtol=1e-4)
    for their, our in pairs:
        assert our.grad.any()
        torch.testing.assert_close(our.grad, their.grad, atol=1e-4, rtol=1e-3)
    lora.merge()
    wrapped.merge_and_unload()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize("family", ["bert", "gpt"])
def test_our_transformers_match_peft(family):
    torch.manual_seed(0)
    ours, theirs = (private_copy(backbone(family)).backbone for _ in range(2))
    assert_same_as_peft(ours, theirs, target_modules=["query", "value"])


@pytest.mark.filterwarnings("ignore:fan_in_fan_out")
@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_other_architectures_match_peft_with_its_own_choice_of_matrices(kind):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZE, **ARCHITECTURES[kind])
    network = transformers.AutoModel.from_config(config, attn_implementation="eager")
    ours = Adapter(network, causal=False, context=None).eval()
    assert_same_as_peft(ours, copy.deepcopy(ours), lambda adapter: adapter.network)


def test_a_network_without_attention_has_all_its_linear_maps_changed():
    network = transformers.FNetModel(transformers.FNetConfig(**SIZE, intermediate_size=16))
    targets = find_targets(Adapter(network, causal=False, context=None), None)
    linear = {each.weight for each in network.modules() if isinstance(each, nn.Linear)}
    assert {each.weight for each in targets} == linear - {network.pooler.dense.weight}


def test_a_table_matches_pefts_embedding():
    torch.manual_seed(0)
    table = torch.randn(40, 6)
    ours, theirs = Static(table.clone()), nn.Sequential(nn.Embedding.from_pretrained(table))
    lora = lora_of(ours)
    wrapped = peft.get_peft_model(theirs, peft.LoraConfig(r=3, lora_alpha=5, target_modules=["0"]))
    [matrix], layer = lora.adapted, theirs[0]
    pairs = [(layer.lora_embedding_A.default, matrix.factors.b)]  # peft has the table transposed
    pairs += [(layer.lora_embedding_B.default, matrix.factors.a)]
    for their, our in pairs:
        their.data.copy_(our.T)
    found = ours(Batch(IDS)).states[0], wrapped(IDS)
    torch.testing.assert_close(*found)
    sum(each.square().sum() for each in found).backward()
    for their, our in pairs:
        torch.testing.assert_close(our.grad, their.grad.T, atol=1e-4, rtol=1e-4)
    assert learning(lora) == wrapped.get_nb_trainable_parameters()[0]
    lora.merge()
    torch.testing.assert_close(ours.table, wrapped.merge_and_unload()[0].weight)


def squared_query():
    class Squared(nn.Linear):
        def forward(self, x):
            return super().forward(x).square()

    model = private_copy(backbone("bert"))
    model.backbone.blocks[0].attention.query = Squared(16, 16)
    return model


def tied_key():
    model = private_copy(backbone("bert"))
    attention = model.backbone.blocks[0].attention
    attention.key.weight = attention.query.weight
    return model


def hooked_value():
    model = private_copy(backbone("gpt"))
    model.backbone.blocks[0].attention.value.register_forward_hook(lambda _, __, y: y.tanh())
    return model


OTHERS = {
    "plain RNN": lambda: pretrain("ulmfit", gates=False),
    "replaced": squared_query,
    "tied": tied_key,
    "hooked": hooked_value,
}


@pytest.mark.parametrize("name", [*FAMILIES, *OTHERS])
def test_states_and_gradients_are_those_of_the_merged_network(name):
    torch.manual_seed(0)
    network = (OTHERS[name]() if name in OTHERS else private_copy(backbone(name))).backbone
    before = copy.deepcopy(network.state_dict())
    lora = lora_of(network)
    unmerged = top(network)
    assert all(each.grad is None for each in network.parameters())
    lora.merge()
    torch.testing.assert_close(top(network.requires_grad_()), unmerged, atol=1e-4, rtol=1e-4)
    for each in lora.adapted:  # the chain rule, from the gradient of the whole matrix
        whole, factors = each.target.weight.grad, each.factors
        whole = 5 / 3 * (whole.mT if each.target.is_transposed else whole)
        torch.testing.assert_close(factors.b.grad, whole @ factors.a.mT, atol=1e-4, rtol=1e-3)
        torch.testing.assert_close(factors.a.grad, factors.b.mT @ whole, atol=1e-4, rtol=1e-3)
    lora.attach()
    torch.testing.assert_close(network.state_dict(), before, atol=0, rtol=0)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_result_is_a_stock_network_with_a_change_of_low_rank(family, tmp_path):
    parent = backbone(family)
    model = finetune(parent, ROWS, strategy="lora", rank=2, steps=6, out=tmp_path / "run")
    changed = moved(model, parent)
    assert {name.removesuffix(".weight").split(".")[-1] for name in changed} == CHANGED[family]
    for name in changed:
        change = weights_of(model)[name] - weights_of(parent)[name]
        assert (torch.linalg.matrix_rank(change, rtol=1e-3) == 2).all()
    assert altered_parts(model) == []
    assert all(each.requires_grad for each in model.backbone.parameters())
    assert difference(model, lab.load(tmp_path / "run", device="cpu")) == 0


@pytest.mark.parametrize("name", ["bert-mini", "gpt-mini"])
def test_the_result_is_exported(name, tmp_path):
    model = finetune(lab.load(name), ROWS, strategy="lora", steps=1)
    lab.export(model, tmp_path / "out")
    exported = lab.load(tmp_path / "out", device="cpu")
    torch.testing.assert_close(
        exported.backbone.blocks.state_dict(), model.backbone.blocks.state_dict()
    )


@pytest.mark.parametrize("task", TASKS)
def test_each_task_is_learned(task):
    options = {"steps": 40, "dropout": 0.0, "batch": 8, "hold_out": 0}
    model = finetune(lab.load("bert-mini"), toy(task), strategy="lora", **options)
    assert next(iter(evaluate(model, toy(task, seed=1)).scores.values())) > 0.9


@pytest.mark.parametrize("auxiliary", [0, 0.5])
def test_of_gpts_table_only_the_markers_learn(auxiliary):
    run = Finetuning(
        backbone("gpt"), toy("regression"), strategy="lora", steps=3, auxiliary=auxiliary
    )
    before = run.model.backbone.embedding_table().clone()
    list(run.events())
    has_moved = (run.model.backbone.embedding_table() != before).any(dim=1)
    assert has_moved.nonzero()[:, 0].tolist() == list(run.model.heads["task"].shape.markers)
    assert run.model.backbone.embedding_table().grad is None


@pytest.fixture(params=["gemma", "gpt_neox", "distilbert"])
def hub_model(request, tmp_path):
    """Scaled embeddings, a fused matrix, and other names."""
    own = {
        "gemma": {"intermediate_size": 16, "num_key_value_heads": 1, "head_dim": 8},
        "distilbert": {"hidden_dim": 16},
    }
    kind = request.param
    settings = SIZE | (own | ARCHITECTURES)[kind] | {"initializer_range": 0.2}
    config = transformers.AutoConfig.for_model(kind, **settings)
    loader = transformers.AutoModel if kind == "distilbert" else transformers.AutoModelForCausalLM
    torch.manual_seed(0)
    lab.export(backbone("bert"), tmp_path / "theirs")
    loader.from_config(config).save_pretrained(tmp_path / "theirs")
    return lab.load(tmp_path / "theirs", device="cpu")


def test_other_architectures_learn_and_are_saved(hub_model, tmp_path):
    finetune(hub_model, ROWS, strategy="lora", steps=40, rate=0.02, out=tmp_path / "run")
    model = lab.load(tmp_path / "run", device="cpu")
    assert model.predict(ROWS) == [row.label for row in ROWS] and moved(model, hub_model)


@pytest.mark.parametrize("hub_model", ["gemma", "gpt_neox"], indirect=True)
def test_the_markers_gradient_is_that_of_their_rows_in_the_table(hub_model):
    run = Finetuning(hub_model, toy("regression"), strategy="lora", device="cpu")
    table, task = run.model.backbone.embedding_table().requires_grad_(), run.objective.eval()
    task(task.draw(0, range(4)).tensors, {})[0]["task"].backward()
    assert table.grad[-3:].any()
    torch.testing.assert_close(run.lora.markers.rows.grad, table.grad[-3:])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_stopped_run_is_merged_and_resumes_as_an_unbroken_one(family, tmp_path):
    options = {"strategy": "lora", "steps": 6, "batch": 16, "save_every": 2}
    whole = finetune(family, ROWS, **options)
    for out in (tmp_path / "resumed", tmp_path / "asked again", None):
        run = Finetuning(backbone(family), ROWS, out=out, device="cpu", **options)
        list(run.events(lambda run=run: run.state.position.step == 2))
        assert altered_parts(run.model) == [] and moved(run.model, backbone(family))
        assert out is None or difference(run.model, lab.load(out, device="cpu")) == 0
        if out and out.name == "resumed":
            run = Finetuning(out, ROWS, out=out, resume=True, device="cpu")
        list(run.events())
        assert difference(run.model, whole) == 0
        assert out is None or difference(whole, lab.load(out, device="cpu")) == 0


def test_a_run_that_ended_before_its_first_checkpoint_starts_with_the_same_factors(tmp_path):
    events = Finetuning(
        backbone("gpt"), ROWS, strategy="lora", steps=3, out=tmp_path, device="cpu"
    ).events()
    next(events)
    events.close()
    resumed = finetune("gpt", ROWS, out=tmp_path, resume=True)
    assert difference(resumed, finetune("gpt", ROWS, strategy="lora")) == 0


def test_a_run_from_before_lora_resumes(tmp_path):
    finetune("bert", ROWS, out=tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    for name in ("rank", "alpha", "targets"):
        del record["made"]["settings"][name]
    (tmp_path / "run.json").write_text(json.dumps(record))
    with pytest.raises(lab.LabError, match="rank"):
        finetune("bert", ROWS, out=tmp_path, resume=True, rank=4)
    before = lab.load(tmp_path, device="cpu")
    assert difference(finetune("bert", ROWS, out=tmp_path, resume=True, steps=5), before) > 0


@pytest.mark.parametrize("family", FAMILIES)
def test_accumulation_changes_nothing(family):
    options = {"strategy": "lora", "dropout": 0.0, "rate": 1e-3}
    whole, sliced = (finetune(family, ROWS, accumulate=n, **options) for n in (1, 4))
    assert difference(whole, sliced) < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("family", ["gpt", "ulmfit"])
def test_two_processes_learn_what_one_does(family, tmp_path):
    pretrain(family, out=tmp_path / "parent")
    command = ["finetune", f"{tmp_path}/parent", "--data=demo-sentiment", "--strategy=lora"]
    command += ["--steps=6", "--save-every=2", "--device=cpu", "--set", "dropout=0", "rate=1e-3"]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "-m", "apps"]
    subprocess.run([*launch, *command, f"--out={tmp_path}/two"], check=True, timeout=300)
    assert main([*command, f"--out={tmp_path}/one"]) == 0
    assert difference(lab.load(tmp_path / "one"), lab.load(tmp_path / "two")) < 1e-4


@pytest.mark.parametrize("family", FAMILIES)
def test_it_trains_in_half_precision(family):
    parent = backbone(family)
    assert moved(finetune(parent, ROWS, strategy="lora", precision="bf16"), parent)


def test_what_the_user_froze_gets_no_factors_even_after_resuming(tmp_path):
    parent = private_copy(backbone("gpt"))
    parent.backbone.blocks[0].attention.query.requires_grad_(False)
    parent.backbone.tokens.requires_grad_(False)
    run = Finetuning(parent, ROWS, strategy="lora", steps=3, out=tmp_path, device="cpu")
    table = run.model.backbone.embedding_table().clone()
    list(run.events(stop=lambda: True))
    model = finetune(parent, ROWS, out=tmp_path, resume=True)
    assert moved(model, parent) == {"backbone.blocks.0.attention.value.weight"}
    assert torch.equal(model.backbone.embedding_table(), table)
    assert not model.backbone.tokens.weight.requires_grad


def test_a_replaced_module_is_kept_and_adapted():
    parent = gated("bert")
    model = finetune(parent, ROWS, strategy="lora", targets="gate, query")
    assert type(model.backbone.blocks[0].attention) is Gated
    names = {f"backbone.blocks.0.attention.{name}.weight" for name in ("gate", "query")}
    assert moved(model, parent) == names


def test_the_notes_count_what_learns():
    run = Finetuning(backbone("gpt"), ROWS, strategy="lora", steps=1, rank=4)
    factors, markers, head = 2 * 4 * (16 + 16), 3 * 16, 2 * (16 + 1)
    assert run.trainable == factors + markers + head
    notes = [event.text for event in run.events() if isinstance(event, Noted)]
    assert any(f"{run.trainable} parameters learn" in note for note in notes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rank": 0}, "rank is .*more than 0"),
        ({"rank": None}, "rank is .*more than 0"),
        ({"rank": 1.5}, "rank is .*whole number"),
        ({"rank": 10**12}, "give 16 or less"),
        ({"alpha": -1}, "alpha is .*more than 0"),
        ({"alpha": float("nan")}, "alpha is .*a number"),
        ({"targets": ["query", "qeury"]}, "qeury.*query, key, value"),
        ({"targets": "tokens"}, "no matrix"),
        ({"targets": []}, "no matrix"),
        ({"targets": 3}, "targets is"),
        ({"lm_epochs": 1}, "leave out lm_epochs"),
        ({"strategy": "full", "rank": 4}, "choose the strategy lora"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(settings, message, tmp_path):
    with pytest.raises(lab.LabError, match=message):
        finetune("bert", ROWS, out=tmp_path / "run", **{"strategy": "lora"} | settings)
    assert not (tmp_path / "run").exists()


def test_a_result_names_its_parent(tmp_path):
    mini = lab.load("word2vec-mini")
    results = [finetune(mini, ROWS, steps=1, out=out) for out in (None, tmp_path)]
    assert {parent_name(each) for each in (*results, lab.load(tmp_path))} == {"word2vec-mini"}
    assert parent_name(finetune(results[1], ROWS, steps=1)) == str(tmp_path.resolve())
    assert parent_name(mini) is None
