from itertools import pairwise

import pytest
import torch

import lab
from lab.finetuning.evaluation import evaluate
from lab.finetuning.run import Finetuning
from lab.finetuning.settings import COMBINATIONS, TASKS
from lab.models.backbone import Batch
from lab.training.events import Noted, Stepped
from lab.training.layer_rates import LayerRates
from tests.lab.finetuning.toys import backbone, finetune, toy
from tests.lab.pretraining.small import FAMILIES, pretrain

ALL = [(f, s, task) for f in FAMILIES for s, tasks in COMBINATIONS.items() for task in tasks]


def weights(module):
    return torch.cat([each.detach().flatten() for each in module.parameters()])


@pytest.mark.parametrize(("family", "strategy", "task"), ALL)
def test_every_listed_combination_trains_and_answers_alike_after_a_restart(
    family, strategy, task, tmp_path
):
    data, before = toy(task, 12), weights(backbone(family).backbone)
    model = finetune(family, data, strategy=strategy, out=tmp_path, steps=2)
    answers = model.predict(data)
    assert None not in answers and lab.load(tmp_path, device="cpu").predict(data) == answers
    assert torch.equal(weights(backbone(family).backbone), before)
    assert torch.equal(weights(model.backbone), before) == (strategy == "frozen")


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("family", ["bert", "gpt"])
def test_each_task_is_learned(family, task):
    options = {"steps": 80, "rate": 0.01, "dropout": 0.0, "batch": 16, "hold_out": 0}
    model = finetune(family, toy(task), auxiliary=0, **options)
    assert next(iter(evaluate(model, toy(task, seed=1)).scores.values())) > 0.9


@pytest.mark.parametrize("task", ["tagging", "questions"])
def test_windows_reach_the_end_of_a_long_text(task):
    options = {"steps": 100, "rate": 0.01, "dropout": 0.0, "length": 12, "batch": 16}
    model = finetune("bert", toy(task, fill=12), **options)
    assert next(iter(evaluate(model, toy(task, 20, seed=1, fill=40)).scores.values())) > 0.9


@pytest.mark.parametrize("layers", ["mix", "none"])
def test_elmos_task_model_and_its_baseline_learn(layers, tmp_path):
    options = {"head": "bilstm", "layers": layers, "steps": 30, "lstm_width": 8, "rate": 0.02}
    finetune("elmo", toy("tagging"), strategy="frozen", out=tmp_path, **options)
    model = lab.load(tmp_path)
    assert evaluate(model, toy("tagging", seed=1)).scores["entity F1"] > 0.9
    mix = model.heads["task"].mix
    assert mix is None if layers == "none" else mix.scores.any() and mix.gamma != 1


def test_gpts_auxiliary_loss_is_the_next_token_loss_without_padding():
    run = Finetuning(backbone("gpt"), toy("classification", 6), hold_out=0, device="cpu")
    task, losses = run.objective.eval(), []
    for example in task.examples:
        ids = torch.tensor(example.rows[0].ids).long()
        scores = run.model.heads["lm"](run.model.backbone(Batch(ids[None])).states[-1][0])
        losses += torch.nn.functional.cross_entropy(scores[:-1], ids[1:], reduction="none")
    batch = task.draw(0, range(6))
    assert (task.weights["next_word"], batch.counts["next_word"]) == (0.5, len(losses))
    torch.testing.assert_close(task(batch.tensors, {})[0]["next_word"], sum(losses))


def test_cached_features_change_nothing_but_rounding(monkeypatch):
    cached = finetune("bert", toy("regression"), strategy="frozen", steps=5)
    monkeypatch.setattr("lab.finetuning.features.MOST_BYTES", 0)
    afresh = finetune("bert", toy("regression"), strategy="frozen", steps=5)
    data = toy("regression", 8)
    assert cached.predict(data) == pytest.approx(afresh.predict(data), abs=0.05)


@pytest.mark.parametrize("family", ["ulmfit", "bert", "gpt"])
def test_the_optimiser_uses_the_rates_of_the_table(family):
    run = Finetuning(
        backbone(family), toy("classification"), strategy="ulmfit", steps=12, lm_epochs=0
    )
    layers, used = run.objective.layers(), []
    table = run.objective.rates.table(12, len(layers))
    bottom = [layers[-1][0].detach().clone()]
    for event in run.events():
        if isinstance(event, Stepped):
            used.append({group["depth"]: group["lr"] for group in run.state.optimiser.param_groups})
            bottom.append(layers[-1][0].detach().clone())
    assert [[step[depth] for step in used] for depth in range(len(layers))] == table
    moved = [not torch.equal(a, b) for a, b in pairwise(bottom)]
    assert moved == [rate > 0 for rate in table[-1]] and any(moved) and not all(moved)
    assert table[-1][-1] == pytest.approx(table[0][-1] / 2.6 ** (len(layers) - 1))


@pytest.mark.parametrize("curve", ["constant", "linear", "cosine", "slanted"])
@pytest.mark.parametrize("cut", [0, 0.1, 1])
def test_short_runs_have_rates_above_zero_and_within_the_peak(curve, cut):
    for steps in range(1, 20):
        [rates] = LayerRates(curve=curve, peak=2, cut=cut).table(steps, 1)
        assert min(rates) > 0 and max(rates) <= 2


def test_new_words_start_as_the_mean_row_and_the_language_model_comes_first():
    parent = backbone("ulmfit")
    rows = [(f"the zyzzyva was {n} of the qux", "ab"[n % 2]) for n in range(40)]
    model = finetune(parent, rows, strategy="ulmfit", lm_epochs=0, steps=1, hold_out=0)
    old, new = parent.backbone.embedding_table(), model.backbone.embedding_table()
    [_, word] = model.tokenizer.encode("zyzzyva").ids
    assert word >= len(old) and torch.equal(new[: len(old)], old)
    torch.testing.assert_close(new[word], old.mean(dim=0))

    events = list(Finetuning(parent, rows, strategy="ulmfit", steps=2, lm_epochs=4).events())
    parts = [next(iter(event.parts)) for event in events if isinstance(event, Stepped)]
    assert parts[0] == "lm" and parts[-2:] == ["task", "task"]
    assert "New words in the vocabulary: 2." in [e.text for e in events if isinstance(e, Noted)]


def test_chunks_cut_the_gradient_but_not_the_state():
    data = toy("regression", 4, fill=20)
    whole, chunked = (finetune("ulmfit", data, steps=1, rate=1e-12, chunk=n) for n in (None, 3))
    assert chunked.heads["task"].shape.chunk == 3
    assert whole.predict(data) == pytest.approx(chunked.predict(data), abs=1e-4)


def test_a_forward_and_a_backward_model_answer_together():
    options = {"strategy": "ulmfit", "lm_epochs": 0, "steps": 40, "dropout": 0.0, "rate": 0.03}
    data, test = toy("classification"), toy("classification", seed=1)
    models = [finetune(m, data, **options) for m in ("ulmfit", pretrain("ulmfit", backward=True))]
    assert evaluate(models[0], test, ensemble=models[1:]).scores["accuracy"] > 0.9
    with pytest.raises(lab.LabError, match="same labels"):
        models[0].predict(["a"], ensemble=[finetune("bert", "demo-sentiment")])


@pytest.mark.parametrize(
    ("family", "strategy"), [("gpt", "full"), ("elmo", "frozen"), ("ulmfit", "ulmfit")]
)
def test_a_resumed_run_ends_as_an_unbroken_one(family, strategy, tmp_path):
    data, options = toy("classification"), {"strategy": strategy, "steps": 8, "batch": 16}
    whole = finetune(family, data, **options)
    run = Finetuning(backbone(family), data, out=tmp_path, device="cpu", **options)
    list(run.events(lambda: run.language_model is None and run.state.position.step == 3))
    assert run.state.position.step == 4
    with pytest.raises(lab.LabError, match="other data"):
        finetune(family, toy("classification", seed=1), out=tmp_path, resume=True)
    with pytest.raises(lab.LabError, match="cannot become"):
        finetune(family, data, out=tmp_path, resume=True, rate=1.0)
    resumed = finetune(family, data, out=tmp_path, resume=True)
    assert torch.equal(weights(resumed.heads), weights(whole.heads))
    assert torch.equal(weights(resumed.backbone), weights(whole.backbone))


@pytest.mark.parametrize("concat", [False, True])
def test_batch_norm_gets_batches_of_mixed_lengths(concat):
    data = lab.read_examples("demo-sentiment")
    task = Finetuning(backbone("ulmfit"), data, concat=concat, batch=8).objective
    lengths = [task.draw(step, range(8)).tensors["lengths"].float() for step in range(task.epoch)]
    within = torch.stack([each.std() for each in lengths]).mean() / torch.cat(lengths).std()
    assert (within > 0.7) == concat
