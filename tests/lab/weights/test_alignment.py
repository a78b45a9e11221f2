import json
import shutil

import numpy as np
import psutil
import pytest
from safetensors.torch import load_file

import lab
from lab.weights.aligned import is_aligned
from lab.weights.hub import cached_folder


def shift(file):
    """Lengthen the header by a space, as files had it before safetensors padded it to eight."""
    whole = file.read_bytes()
    size = int.from_bytes(whole[:8], "little")
    header = whole[8 : 8 + size] + b" "
    file.write_bytes(len(header).to_bytes(8, "little") + header + whole[8 + size :])


def mapped_files(model):
    """For each weight, the file that it is mapped from, or "" for a process's own memory."""
    if not psutil.LINUX:
        pytest.skip("only Linux lists the addresses of mapped files")
    maps = [
        (*(int(end, 16) for end in each.addr.split("-")), each.path)
        for each in psutil.Process().memory_maps(grouped=False)
        if each.path.startswith("/")
    ]
    addresses = [each.data_ptr() for each in model.backbone.parameters()]
    return {next((path for low, high, path in maps if low <= at < high), "") for at in addresses}


def is_all_aligned(model):
    return all(map(is_aligned, [*model.backbone.parameters(), *model.heads.parameters()]))


@pytest.fixture(params=["gelu", "relu"])  # the second is loaded by transformers
def shifted(request, tmp_path, monkeypatch, tiny):
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path / "home"))
    folder = shutil.copytree(cached_folder("bert-tiny"), tmp_path / "old")
    config = json.loads((folder / "config.json").read_text()) | {"hidden_act": request.param}
    (folder / "config.json").write_text(json.dumps(config))
    expected = lab.load(folder, device="cpu").read("They play.").states.copy()
    assert not (tmp_path / "home" / "cache" / "aligned").exists()
    shift(folder / "model.safetensors")
    assert not any(map(is_aligned, load_file(folder / "model.safetensors").values()))
    return folder, expected


def test_a_misaligned_file_is_copied_once_and_the_copy_is_shared(shifted, tmp_path):
    folder, expected = shifted
    lab.load(folder, device="cpu")
    [copy] = (tmp_path / "home").glob("cache/aligned/*/model.safetensors")
    written, model = copy.stat().st_mtime_ns, lab.load(folder, device="cpu")
    assert is_all_aligned(model) and copy.stat().st_mtime_ns == written
    np.testing.assert_allclose(model.read("They play.").states, expected, atol=1e-5)
    assert mapped_files(model) == {str(copy.resolve())}


def test_with_no_room_for_a_copy_it_is_aligned_in_memory(shifted, tmp_path):
    folder, expected = shifted
    (tmp_path / "home").touch()
    model = lab.load(folder, device="cpu")
    assert is_all_aligned(model)
    np.testing.assert_allclose(model.read("They play.").states, expected, atol=1e-5)


@pytest.mark.slow
def test_gpt_2_is_aligned_and_still_mapped(published):
    model = published("gpt2")
    assert not any(map(is_aligned, load_file(cached_folder("gpt2") / "model.safetensors").values()))
    assert is_all_aligned(model)
    [file] = mapped_files(model)
    assert "aligned" in file
