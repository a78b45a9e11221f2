"""A fine-tuned model gives the same answers in transformers, or is refused."""

import json
from dataclasses import replace
from functools import cache

import pytest
import torch
import transformers

import lab
from apps.cli import main
from lab.data.rows import Examples
from lab.downstream.answers import scores_of
from lab.finetuning.run import Finetuning
from tests.lab.finetuning.toys import backbone, toy
from tests.lab.pretraining.small import pretrain
from tests.lab.weights.test_export import theirs

SIZE = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "pad_token_id": 0}
OURS = {
    "bert": lambda: backbone("bert"),
    "bert without pooler": cache(lambda: pretrain("bert", next_sentence=False)),
    "gpt-1": lambda: backbone("gpt"),
    "gpt-2": cache(lambda: pretrain("gpt", pre_norm=True)),
}


def parent(name, folder):
    if name in OURS:
        return OURS[name]()
    lab.export(backbone("bert"), folder / "parent")
    config = transformers.AutoConfig.for_model(name, vocab_size=310, intermediate_size=16, **SIZE)
    loader = transformers.AutoModelForCausalLM if name == "llama" else transformers.AutoModel
    loader.from_config(config).save_pretrained(folder / "parent")
    return lab.load(folder / "parent")


def tuned(model, task, **options):
    """Random heads differ more from each other than briefly trained ones do."""
    rows = toy(task)
    if task == "regression":
        rows = Examples(tuple(replace(row, pair=None) for row in rows), rows.name, task)
    model = Finetuning(model, rows, device="cpu", **options).model
    with torch.random.fork_rng():
        torch.manual_seed(0)
        for parameter in model.heads["task"].parameters():
            torch.nn.init.normal_(parameter)
    return model, list(rows)[:12]


@pytest.mark.parametrize("name", [*OURS, "distilbert", "roberta", "electra", "albert"])
def test_their_pipeline_gives_our_labels_and_probabilities(name, tmp_path):
    model, rows = tuned(parent(name, tmp_path), "classification")
    lab.export(model, tmp_path / "out")
    theirs(tmp_path / "out")
    classify = transformers.pipeline("text-classification", model=str(tmp_path / "out"))
    found = classify([row.text for row in rows], batch_size=1 if name == "gpt-1" else 4)
    assert [each["label"] for each in found] == model.predict(rows)
    ours = [float(torch.tensor(own).softmax(0).max()) for [(_, own)] in scores_of(model, rows)]
    assert [each["score"] for each in found] == pytest.approx(ours, abs=1e-4)


@pytest.mark.parametrize("name", ["bert", "gpt-2"])
def test_their_pipeline_gives_numbers_in_the_datas_units(name, tmp_path):
    model, rows = tuned(parent(name, tmp_path), "regression")
    lab.export(model, tmp_path)
    found = transformers.pipeline("text-classification", model=str(tmp_path))(
        [r.text for r in rows]
    )
    assert [each["score"] for each in found] == pytest.approx(model.predict(rows), abs=1e-2)


def test_their_pipeline_gives_our_tags(tmp_path):
    model, rows = tuned(backbone("bert"), "tagging")
    lab.export(model, tmp_path)
    tag = transformers.pipeline("token-classification", model=str(tmp_path), ignore_labels=[])
    for row in rows:
        firsts = [each["entity"] for each in tag(row.text) if not each["word"].startswith("##")]
        assert firsts == [tag for _, tag in model.predict(row.text)]


@pytest.mark.parametrize("task", ["classification", "regression", "tagging", "questions", "choice"])
@pytest.mark.parametrize("name", ["bert", "gpt-2", "roberta"])
def test_an_exported_model_loads_again_with_its_answers(name, task, tmp_path):
    model, rows = tuned(parent(name, tmp_path), task)
    lab.export(model, tmp_path / "out")
    theirs(tmp_path / "out")
    back, ours = lab.load(tmp_path / "out").predict(rows), model.predict(rows)
    assert back == (pytest.approx(ours, abs=1e-2) if task == "regression" else ours)


@pytest.mark.parametrize(
    ("name", "task", "options", "reason"),
    [
        ("bert", "roles", {}, "for roles"),
        ("bert", "classification", {"strategy": "frozen"}, "mix of layers"),
        ("bert", "classification", {"concat": True}, "pools all"),
        ("gpt-1", "tagging", {}, "for tagging on openai-gpt"),
        ("llama", "classification", {}, "same scores"),
    ],
)
def test_a_head_that_they_lack_is_left_behind_only_on_request(
    name, task, options, reason, tmp_path
):
    model, _ = tuned(parent(name, tmp_path), task, **options)
    with pytest.raises(lab.LabError, match=f"{reason}.*--backbone"):
        lab.export(model, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    lab.export(model, tmp_path / "out", backbone=True)
    assert "task" in model.offers and "task" not in lab.load(tmp_path / "out").offers


def test_convert_takes_a_run_with_its_head_or_without(tmp_path):
    lab.finetune(backbone("bert"), toy("classification"), steps=1, out=tmp_path / "run", quiet=True)
    for name, more in (("whole", []), ("bare", ["--backbone"])):
        main(["convert", str(tmp_path / "run"), "--out", str(tmp_path / name), *more])
    assert type(theirs(tmp_path / "whole")) is transformers.BertForSequenceClassification
    assert type(theirs(tmp_path / "bare")) is transformers.BertForPreTraining


@pytest.mark.parametrize("kept", [[], {"length": "9"}, {"length": 999}, {"markers": [1, 2, 999]}])
def test_wrong_settings_of_ours_in_their_config_are_named(kept, tmp_path):
    lab.export(tuned(backbone("bert"), "classification")[0], tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"transfer_lab": kept}))
    with pytest.raises(lab.LabError, match="transfer_lab"):
        lab.load(tmp_path)
