import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close

from lab.data.corpus import open_corpus
from lab.model import Model, Origin
from lab.models.backbone import Batch, Request
from lab.models.ulmfit import Ulmfit, UlmfitSettings
from lab.pretraining.recipe import Text
from lab.pretraining.recipes.ulmfit import RECIPE
from lab.pretraining.tokenizers import word_tokenizer
from lab.progress import silent
from tests.fastai_peer import ROOT, NotInstallable, fastai_environment, their_name
from tests.lab.models.record_fastai import CHUNKS, FIXTURE, LENGTH, ROWS


def objective_like(recorded, dropout):
    vocabulary, width = recorded["weight/0.encoder.weight"].shape
    hidden = recorded["layer1/0"].shape[-1]
    settings = replace(RECIPE.sizes["tiny"], width=width, hidden=hidden, dropout=dropout)
    backbone, heads = RECIPE.network(settings, vocabulary)
    model = Model(backbone, word_tokenizer([]), heads, Origin("test", ""))
    corpus = open_corpus(["Not read."])
    objective = RECIPE.objective(model, Text(corpus, corpus, silent), settings, 0)
    names = objective.state_dict()
    objective.load_state_dict({name: recorded[f"weight/{their_name(name)}"] for name in names})
    return objective


def check_against(recorded, dropout):
    objective = objective_like(recorded, dropout)
    chunks = [recorded["ids"][:, n * LENGTH : (n + 1) * LENGTH + 1] for n in range(CHUNKS)]

    request = Request(cache=objective.ulmfit.new_cache())
    for n, chunk in enumerate(chunks):
        states = objective.ulmfit(Batch(chunk[:, :-1]), request).states
        assert_close(objective.decoder(states[-1]), recorded[f"scores/{n}"])
        for depth in (1, 2, 3):
            expected = recorded[f"layer{depth}/{n}"]
            assert_close(states[depth][..., : expected.shape[-1]], expected)
            assert not states[depth][..., expected.shape[-1] :].any()

    objective.train()
    carried, counts = {}, {"lm": ROWS * LENGTH, "ar": ROWS * LENGTH, "tar": ROWS * (LENGTH - 1)}
    for n, chunk in enumerate(chunks):
        torch.manual_seed(n)
        sums, carried = objective({"ids": chunk, "goes_on": torch.ones(ROWS).bool()}, carried)
        loss = sum(objective.weights[part] * sums[part] / counts[part] for part in counts)
        assert_close(loss, recorded[f"loss/{n}"])
        objective.zero_grad()
        loss.backward()
        for name, parameter in objective.named_parameters():
            assert_close(parameter.grad, recorded[f"gradient{n}/{their_name(name)}"])


def test_outputs_loss_and_gradients_are_those_recorded_from_fastai():
    check_against(load_file(FIXTURE), dropout=0.0)


@pytest.mark.slow
def test_so_are_those_of_fastai_run_now_with_all_five_dropouts(tmp_path):
    """From one seed, both draw the same masks only if each has the same shape, rate and place."""
    try:
        environment = fastai_environment()
    except NotInstallable as error:
        pytest.skip(str(error))
    command = [sys.executable, "-m", "tests.lab.models.record_fastai", tmp_path / "now"]
    subprocess.run(command, env=environment, cwd=ROOT, check=True)
    check_against(load_file(tmp_path / "now"), dropout=1.0)


def test_the_base_size_has_the_papers_parameters():
    with torch.device("meta"):
        ulmfit, heads = RECIPE.network(RECIPE.sizes["base"], 60_000)
    assert ulmfit.settings == UlmfitSettings()
    assert sum(each.numel() for each in ulmfit.parameters()) == 20_211_600 + 400 * 60_000
    assert not list(heads["lm"].parameters())
    assert [len(group) for group in ulmfit.layer_groups()] == [1, 4, 4, 4]


def test_a_backward_model_is_the_forward_one_on_reversed_text():
    settings = UlmfitSettings(vocabulary=9, width=4, hidden=6)
    forward, backward = Ulmfit(settings).eval(), Ulmfit(replace(settings, backward=True)).eval()
    backward.load_state_dict(forward.state_dict())
    ids = torch.tensor([[1, 2, 3, 0, 0], [4, 5, 6, 7, 8]])
    found = torch.stack(backward(Batch(ids, real=ids > 0)).states)
    expected = torch.stack(forward(Batch(torch.tensor([[3, 2, 1]]))).states)
    assert_close(found[:, :1, :3], expected.flip(2))
    assert "causal" in forward.offers and "causal" not in backward.offers


def test_the_cache_follows_a_beam():
    ulmfit = Ulmfit(UlmfitSettings(vocabulary=9, width=4, hidden=6)).eval()
    ids, request = torch.tensor([[1, 2, 3], [4, 5, 6]]), Request(cache=ulmfit.new_cache())
    ulmfit(Batch(ids[:, :2]), request)
    request.cache.keep_rows(rows := torch.tensor([1, 1, 0]))
    last = ulmfit(Batch(ids[rows, 2:]), request).states[-1]
    assert_close(last, ulmfit(Batch(ids[rows])).states[-1][:, 2:])
