import json
import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import psutil
import pytest
import torch
from safetensors.torch import load_file, save_file

import lab
from lab.weights.aligned import aligned_folder
from lab.weights.hub import cached_folder
from tests.references import skip_if_out_of_reach


@pytest.fixture(params=["ours", "adapter"])
def folder(request, tiny, tmp_path):
    """A copy of BERT-tiny. An activation that ours lacks sends it through transformers."""
    folder = shutil.copytree(cached_folder("bert-tiny"), tmp_path / "my model")
    if request.param == "adapter":
        configure(folder, hidden_act="relu")
    return folder


def configure(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def drop_a_tensor(folder):
    weights = {
        name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()
    }
    del weights["bert.encoder.layer.1.output.dense.weight"]
    save_file(weights, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (drop_a_tensor, "layer.1.output.dense.weight is missing"),
        (lambda f: configure(f, intermediate_size=64), "do not fit"),
        (lambda f: configure(f, num_hidden_layers=3), "do not fit"),
        (lambda f: configure(f, num_hidden_layers=1), "more layers"),
        (lambda f: configure(f, model_type="homemade"), "never run"),
        (lambda f: os.truncate(f / "model.safetensors", 9000), "damaged|could not be loaded"),
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "pickled"),
        (lambda f: (f / "config.json").write_text("{"), "damaged"),
        (lambda f: (f / "config.json").unlink(), "no config.json"),
        (lambda f: (f / "vocab.txt").unlink(), "no tokenizer"),
    ],
)
def test_a_damaged_folder_is_refused_never_filled_in(folder, damage, message):
    damage(folder)
    with pytest.raises(lab.LabError, match=message):
        lab.load(folder)


def test_sharded_half_precision_weights_load(tiny, tmp_path):
    folder = shutil.copytree(cached_folder("bert-tiny"), tmp_path / "sharded")
    weights = {
        name: tensor.half() for name, tensor in load_file(folder / "model.safetensors").items()
    }
    (folder / "model.safetensors").unlink()
    shards = {name: f"part-{index % 2}.safetensors" for index, name in enumerate(weights)}
    for shard in set(shards.values()):
        save_file(
            {name: weights[name] for name in weights if shards[name] == shard}, folder / shard
        )
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    np.testing.assert_allclose(
        lab.load(folder).read("A fan").states, tiny.read("A fan").states, atol=0.05
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's table of memory maps")
@pytest.mark.parametrize("name", ["bert-tiny", "gpt2"])
def test_weights_are_memory_mapped(published, name):
    model = published(name)
    file = str((aligned_folder(cached_folder(name)) / "model.safetensors").resolve())
    maps = [each.addr for each in psutil.Process().memory_maps(grouped=False) if each.path == file]
    ranges = [range(*(int(end, 16) for end in addresses.split("-"))) for addresses in maps]
    assert all(any(p.data_ptr() in each for each in ranges) for p in model.backbone.parameters())


@pytest.mark.parametrize("name", ["", " ", "no such model", "a/b/c", "./missing", "x" * 5000, None])
def test_a_name_that_cannot_be_a_model_is_one_plain_sentence(name):
    with pytest.raises(lab.LabError, match="Hugging Face id") as caught:
        lab.load(name)
    assert len(str(caught.value)) < 250


def load_beside_a_silent_hub(name, **env):
    """The hub's address is a socket of ours that accepts connections and never answers."""
    script = f"""
import lab, lab.downloads
lab.downloads.ANSWER_SECONDS = 0.5
try: print(lab.load({name!r}))
except lab.LabError as error: print(error)"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = os.environ | env | {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        command = [sys.executable, "-c", script]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120).stdout


def test_a_cached_model_needs_no_network(tiny):
    assert "4,385,920 parameters" in load_beside_a_silent_hub("bert-tiny")


def test_no_network_and_no_cache_says_what_to_do(tmp_path):
    output = load_beside_a_silent_hub("bert-tiny", HF_HUB_CACHE=str(tmp_path))
    assert "L-2_H-128_A-2 (no connection): check the name or path, try again" in output


def test_a_download_reports_its_progress(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    shares = []
    try:
        lab.load("bert-tiny", progress=lambda doing, share: shares.append(share))
    except lab.LabError as error:
        skip_if_out_of_reach("bert-tiny", error)
        raise
    assert shares[-1] == 1 and cached_folder("bert-tiny").is_relative_to(tmp_path)


def test_word_vectors_load_as_a_static_model(tmp_path):
    (tmp_path / "mine.vec").write_text("3 2\nplay 1 0\ngame 0.9 0.1\nfan 0 1\n")
    trace = lab.load(tmp_path / "mine.vec").read("Play zither")
    assert trace.states.tolist() == [[[1, 0], [0, 0]]]
    assert trace.unknown == [False, True] and trace.attention is None


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_reads_as_the_cpu_does(tiny):
    trace = lab.load("bert-tiny", device="cuda").read("They play.")
    np.testing.assert_allclose(trace.states, tiny.read("They play.").states, atol=1e-3)
