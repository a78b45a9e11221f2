"""Fine-tuned models as transformers saves them, against transformers."""

import shutil

import pytest
import torch
import transformers

import lab
from lab.downstream.answers import as_examples, scores_of
from tests.lab.finetuning.toys import backbone, finetune, toy

_SIZE = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
SHAPES = {
    "bert": _SIZE,
    "roberta": _SIZE | {"type_vocab_size": 1},
    "distilbert": {"dim": 16, "n_layers": 1, "n_heads": 2, "hidden_dim": 16},
}


def saved(kind, task, folder):
    torch.manual_seed(0)
    labels = {"id2label": dict(enumerate("ab" if task == "QuestionAnswering" else "abc"))}
    usual = {"vocab_size": 300, "initializer_range": 0.5, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(kind, **usual, **SHAPES[kind], **labels)
    theirs = getattr(transformers, f"AutoModelFor{task}").from_config(config).eval()
    lab.export(backbone("bert"), folder)
    theirs.save_pretrained(folder)
    return theirs


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize(
    "task", ["SequenceClassification", "TokenClassification", "QuestionAnswering"]
)
def test_a_published_head_gives_their_scores(kind, task, tmp_path):
    theirs, model = saved(kind, task, tmp_path), lab.load(tmp_path, device="cpu")
    asked = ("the", "it was a fox") if task == "QuestionAnswering" else "it was a fox"
    [[([row], ours)]] = scores_of(model, as_examples([asked], model.heads["task"].shape))
    inputs = {"input_ids": row.ids} | ({"token_type_ids": row.segments} if kind == "bert" else {})
    found = theirs(**{name: torch.tensor(each)[None].long() for name, each in inputs.items()})
    if task == "QuestionAnswering":
        expected = torch.stack([found.start_logits[0], found.end_logits[0]], dim=1)[row.parts == 1]
        ours = ours[row.parts == 1]
    else:
        expected = found.logits[0]
    torch.testing.assert_close(torch.tensor(ours), expected, atol=1e-4, rtol=1e-4)


def test_a_question_model_answers_alike_under_any_name(tmp_path):
    saved("bert", "QuestionAnswering", tmp_path / "qa-model")
    shutil.copytree(tmp_path / "qa-model", tmp_path / "qa-squad2")
    plain, named = (
        lab.load(tmp_path / name).predict(toy("questions")) for name in ("qa-model", "qa-squad2")
    )
    assert plain == named
    assert "" in plain and any(plain)


@pytest.mark.parametrize("kind", ["distilbert", "llama"])
def test_other_architectures_are_fine_tuned_and_saved(kind, tmp_path):
    config = transformers.AutoConfig.for_model(kind, vocab_size=300, **SHAPES.get(kind, _SIZE))
    loader = transformers.AutoModelForCausalLM if kind == "llama" else transformers.AutoModel
    lab.export(backbone("bert"), tmp_path / "theirs")
    loader.from_config(config).save_pretrained(tmp_path / "theirs")
    data, options = toy("classification"), {"steps": 40, "rate": 0.01, "out": tmp_path / "run"}
    finetune(lab.load(tmp_path / "theirs"), data, **options)
    assert lab.load(tmp_path / "run").predict(data) == [row.label for row in data]


@pytest.mark.slow
def test_published_taggers_and_readers_answer(published):
    tagged = dict(published("dslim/bert-base-NER").predict("Ada Lovelace lived in London."))
    assert [tagged[word] for word in ("Ada", "Lovelace", "in", "London")] == [
        "B-PER",
        "I-PER",
        "O",
        "B-LOC",
    ]
    passage = "The hall was full. " * 120 + "The lecture began at nine o'clock."
    reader = published("distilbert/distilbert-base-cased-distilled-squad")
    assert reader.predict([("When did the lecture begin?", passage)]) == ["nine o'clock"]
