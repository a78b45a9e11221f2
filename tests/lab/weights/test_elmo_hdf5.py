import json
import re

import h5py
import numpy as np
import pytest
import torch

import lab
from lab.data.fetching.catalogue import local_folder
from lab.text.characters import END, START, spell

OPTIONS = {
    "char_cnn": {
        "activation": "relu",
        "embedding": {"dim": 3},
        "filters": [[1, 2], [3, 5]],
        "max_characters_per_token": 50,
        "n_highway": 1,
    },
    "lstm": {"dim": 6, "projection_dim": 4, "n_layers": 2, "use_skip_connections": True},
}


def write_release(folder, start="", seed=0):
    """Random weights under the released names."""
    shapes = {"char_embed": (261, 3), "CNN_proj/W_proj": (7, 4), "CNN_proj/b_proj": (4,)}
    for n, (span, count) in enumerate(OPTIONS["char_cnn"]["filters"]):
        shapes |= {f"CNN/W_cnn_{n}": (1, span, 3, count), f"CNN/b_cnn_{n}": (count,)}
    for part in ("carry", "transform"):
        shapes |= {f"CNN_high_0/W_{part}": (7, 7), f"CNN_high_0/b_{part}": (7,)}
    for way, depth in np.ndindex(2, 2):
        cell = f"RNN_{way}/RNN/MultiRNNCell/Cell{depth}/LSTMCell"
        shapes |= {f"{cell}/W_0": (8, 24), f"{cell}/B": (24,), f"{cell}/W_P_0": (6, 4)}
    random = np.random.default_rng(seed)
    with h5py.File(folder / f"{start}weights.hdf5", "w") as file:
        for name, shape in shapes.items():
            file[name] = random.normal(size=shape, scale=0.3)
    (folder / f"{start}options.json").write_text(json.dumps(OPTIONS))
    return folder


@pytest.fixture
def fixture(shared_data, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_DATA", str(shared_data))
    return next(local_folder("elmo-fixture").rglob("options.json")).parent


def reference(fixture, row, number):
    with h5py.File(fixture / f"lm_embeddings_{row}.hdf5") as file:
        return file[str(number)][...]  # (direction, word, width)


def vectors(model, words):
    return model.backbone.encoder.cnn(torch.tensor([spell(word) for word in words]))


@torch.no_grad()
def test_all_thirty_reference_sentences_with_the_state_carried(fixture):
    model = lab.load(fixture, device="cpu")
    rows = json.loads((fixture / "sentences.json").read_bytes())
    assert [len(row) for row in rows] == [10, 10, 10]
    for row, sentences in enumerate(rows):
        state = ()
        for number, sentence in enumerate(sentences):
            words = vectors(model, [START, *sentence.split(), END])[None]
            layers, state = model.backbone.run(torch.stack([words, words.flip(1)]), state)
            found = torch.stack([layers[-1][0, 0], layers[-1][1, 0].flip(0)])[:, 1:-1]
            np.testing.assert_allclose(found, reference(fixture, row, number), atol=1e-5)


def test_a_padded_reading_gives_the_first_reference_batch(fixture, monkeypatch):
    """The reference splits at spaces alone, and so keeps "U.S." whole."""
    monkeypatch.setattr(
        "lab.text.characters.word_spans", lambda text: [m.span() for m in re.finditer(r"\S+", text)]
    )
    firsts = [row[0] for row in json.loads((fixture / "sentences.json").read_bytes())]
    for row, trace in lab.load(fixture, device="cpu").read_many(firsts):
        expected = np.concatenate(reference(fixture, row, 0), axis=-1)
        np.testing.assert_allclose(trace.states[-1, 1:-1], expected, atol=1e-5)


@torch.no_grad()
def test_the_reference_word_vectors(fixture):
    markers = {"<S>": START, "</S>": END}
    words = [markers.get(w, w) for w in (fixture / "vocab_test.txt").read_text("utf-8").split()]
    with h5py.File(fixture / "elmo_token_embeddings.hdf5") as file:
        expected = file["embedding"][: len(words)]
    found = vectors(lab.load(fixture, device="cpu"), words)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_either_file_or_the_folder_names_a_release(tmp_path):
    write_release(tmp_path, "small_")
    expected = lab.load(tmp_path).read("Any wurd.").states
    assert expected.shape == (3, 5, 8)
    write_release(tmp_path, "other_", seed=1)
    for name in ("small_weights.hdf5", "small_options.json"):
        np.testing.assert_array_equal(lab.load(tmp_path / name).read("Any wurd.").states, expected)
    with pytest.raises(lab.LabError, match="more than one"):
        lab.load(tmp_path)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("options.json", None, r"lacks ELMo's options\.json"),
        ("weights.hdf5", None, r"lacks ELMo's \.hdf5 file"),
        ("weights.hdf5", lambda old: old[: len(old) // 2], "damaged or incomplete"),
        ("weights.hdf5", lambda old: b"", "damaged or incomplete"),
        ("options.json", lambda old: old[:-1], "damaged"),
        ("options.json", lambda old: b"{}", "does not describe an ELMo"),
        ("options.json", lambda old: old.replace(b"50", b"30"), "does not describe an ELMo"),
        ("options.json", lambda old: old.replace(b": 6", b": -6"), "does not describe an ELMo"),
        ("options.json", lambda old: old.replace(b": 6", b": 7"), "does not hold the ELMo"),
        ("options.json", lambda old: old.replace(b's": 2', b's": 3'), "does not hold the ELMo"),
        ("options.json", lambda old: old.replace(b's": 2', b's": 1'), "does not hold the ELMo"),
        ("options.json", lambda old: old.replace(b'y": 1', b'y": 0'), "does not hold the ELMo"),
    ],
)
def test_a_broken_release_gets_a_clear_error(tmp_path, name, change, message):
    file = write_release(tmp_path) / name
    if change:
        file.write_bytes(change(file.read_bytes()))
    else:
        file.unlink()
    with pytest.raises(lab.LabError, match=message):
        lab.load(tmp_path)


def test_a_release_can_be_trained_further_and_saved(tmp_path):
    parent = lab.load(write_release(tmp_path))
    how = {"steps": 1, "rate": 1e-9, "quiet": True}
    lab.pretrain("elmo", "demo-corpus", start_from=tmp_path, out=tmp_path / "run", **how)
    child = lab.load(tmp_path / "run")
    assert "both_ways" in child.offers - parent.offers
    np.testing.assert_allclose(child.read("We go.").states, parent.read("We go.").states, atol=1e-5)
