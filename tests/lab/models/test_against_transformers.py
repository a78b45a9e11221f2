"""Our BERT and GPT, and the adapter, against transformers on the same weights."""

import numpy as np
import pytest
import torch
import transformers

import lab
from lab.models.backbone import Request
from lab.models.bert import Bert
from lab.models.gpt import Gpt

slow = pytest.mark.slow
OURS = [
    "bert-tiny",
    "bert-base-uncased",
    pytest.param("bert-base-cased", marks=slow),
    "gpt2",
]
ADAPTED = [
    "distilbert-base-uncased",
    pytest.param("roberta-base", marks=slow),
    pytest.param("HuggingFaceTB/SmolLM2-135M", marks=slow),
]
TEXTS = [
    ("They PLAY chess, and the play's the thing.", None),
    ("Naïve café owners 한국어로 😀 sell strawberries!", None),
    ("Hi", None),
    ("Is the fan on?", "No, it  broke.\nSorry."),
]


def close(ours, theirs):
    """Within float32 rounding, which grows with the largest numbers in the array."""
    theirs = np.asarray(theirs)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=3e-5 * max(1, np.abs(theirs).max()))


def check(model, source):
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    reference = transformers.AutoModel.from_pretrained(
        source, attn_implementation="eager", dtype=torch.float32
    )
    aligned = [model.align(*texts) for texts in TEXTS]
    padded = model.trace(aligned, Request(attention=True))
    fused = model.trace(aligned, Request())
    for index, texts in enumerate(TEXTS):
        inputs = tokenizer(*texts, return_tensors="pt")
        with torch.inference_mode():
            expected = reference(**inputs, output_hidden_states=True, output_attentions=True)
        for trace in (model.read(*texts), padded[index], fused[index]):
            assert trace.ids.tolist() == inputs.input_ids[0].tolist()
            assert trace.tokens == tokenizer.convert_ids_to_tokens(inputs.input_ids[0])
            for ours, theirs in zip(trace.states, expected.hidden_states, strict=True):
                close(ours, theirs[0])
            if trace is not fused[index]:
                close(trace.attention, torch.cat(expected.attentions))


@pytest.mark.parametrize("name", OURS + ADAPTED)
def test_tokens_layers_and_heads_agree(published, name):
    model = published(name)
    assert isinstance(model.backbone, Bert | Gpt) == ("internals" in model.offers)
    check(model, model.name)


@pytest.mark.parametrize("name", ["bert-tiny", "gpt2", *ADAPTED])
def test_word_scores_agree(published, name):
    model = published(name)
    causal = "causal" in model.offers
    kind = transformers.AutoModelForCausalLM if causal else transformers.AutoModelForMaskedLM
    trace = model.read("The children play outside.")
    with torch.inference_mode():
        expected = kind.from_pretrained(model.name, dtype=torch.float32)(
            torch.tensor(trace.ids)[None]
        )
        close(model.heads["lm"](torch.tensor(trace.states[-1])), expected.logits[0])


def test_gpt_1_agrees(published):
    model = published("openai-gpt")
    assert not model.backbone.settings.pre_norm
    check(model, model.name)


@pytest.mark.filterwarnings("ignore:.*this is its encoder")
@pytest.mark.parametrize("kind", ["T5", "Bart"])
def test_an_encoder_decoder_gives_its_encoder_and_says_so(tiny, tmp_path, kind):
    torch.manual_seed(0)
    shapes = {
        "T5": {"d_kv": 4, "d_ff": 16, "num_layers": 2, "num_decoder_layers": 3, "num_heads": 2},
        "Bart": {"encoder_layers": 2, "decoder_layers": 3, "encoder_ffn_dim": 16},
    }
    config = getattr(transformers, f"{kind}Config")(d_model=16, **shapes[kind])
    whole = getattr(transformers, f"{kind}ForConditionalGeneration")(config).eval()
    whole.save_pretrained(folder := tmp_path / "whole")
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=tiny.tokenizer.backend)
    tokenizer.save_pretrained(folder)
    with pytest.warns(UserWarning, match="this is its encoder"):
        model = lab.load(folder)
    trace = model.read("They play the play.")
    with torch.inference_mode():
        expected = whole.get_encoder()(torch.tensor(trace.ids)[None], output_hidden_states=True)
    close(trace.states, torch.cat(expected.hidden_states))
    assert len(trace.attention) == 2 and "lm" not in model.offers

    tuned = lab.finetune(model, "demo-sentiment", steps=1, out=tmp_path / "run")
    close(lab.load(tmp_path / "run").read("A fan").states, tuned.read("A fan").states)


def test_a_model_with_no_limit_on_its_length_reads(tiny, tmp_path):
    torch.manual_seed(0)
    config = transformers.XLNetConfig(d_model=16, n_layer=2, n_head=2, d_inner=16)
    transformers.XLNetLMHeadModel(config).save_pretrained(tmp_path)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=tiny.tokenizer.backend)
    tokenizer.save_pretrained(tmp_path)
    trace = lab.load(tmp_path).read("They play the play.")
    with torch.inference_mode():
        expected = transformers.XLNetModel.from_pretrained(tmp_path)(torch.tensor(trace.ids)[None])
    close(trace.states[-1], expected.last_hidden_state[0])


@pytest.mark.parametrize("name", ["bert-tiny", "distilbert-base-uncased"])
def test_a_fine_tuned_folder_reads_but_offers_no_word_head(published, name, tmp_path):
    source = published(name).name
    transformers.AutoModelForSequenceClassification.from_pretrained(source).save_pretrained(
        tmp_path
    )
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(tmp_path)
    model = lab.load(tmp_path)
    assert "lm" not in model.offers
    check(model, tmp_path)
