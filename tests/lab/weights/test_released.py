"""ELMo, ULMFiT and GloVe by name, from a mirror that holds small files in their true layouts."""

import gzip
import hashlib
import json
import os
import pickle
import tarfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import lab
import widgets
from lab.data.fetching.catalogue import local_folder
from lab.text.fastai_rules import ROLES, fastai_tokenizer
from lab.trace import Alignment
from lab.weights.released import RELEASES, is_downloaded
from tests import references
from tests.lab.weights.record_fastai_release import ARCHIVE, EXPECTED, TEXTS
from tests.lab.weights.test_elmo_hdf5 import write_release
from widgets.frame.runners import InlineRunner, ManualRunner


@pytest.fixture
def serve(mirror, monkeypatch):
    def serve(name, *contents):
        release = RELEASES[name]
        paths = [urlsplit(address).path for address in release.addresses]
        mirror.files |= dict(zip(paths, contents, strict=False))
        facts = {"addresses": tuple(mirror.url + path for path in paths)}
        if release.md5 and contents:
            facts |= {"size": len(contents[-1]), "md5": hashlib.md5(contents[-1]).hexdigest()}
        monkeypatch.setitem(RELEASES, name, replace(release, **facts))

    return serve


def elmo_files(folder):
    return [next(folder.glob(f"*{end}")).read_bytes() for end in ("options.json", "weights.hdf5")]


def glove_file(folder):
    vectors = references.gensim().KeyedVectors(3)
    vectors.add_vectors(["the", "play", "fan"], np.arange(9.0).reshape(3, 3))
    vectors.save_word2vec_format(str(folder / "glove.txt"))
    return gzip.compress((folder / "glove.txt").read_bytes())


def test_allennlps_elmo_loads_by_name(serve, shared_data, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_DATA", str(shared_data))
    folder = next(local_folder("elmo-fixture").rglob("options.json")).parent
    serve("elmo", *elmo_files(folder))
    model = lab.load("ELMo")
    assert model.name == "elmo"
    np.testing.assert_array_equal(model.read("A fan").states, lab.load(folder).read("A fan").states)


def test_fastais_ulmfit_gives_fastais_tokens_and_scores(serve, mirror, monkeypatch):
    serve("ulmfit", ARCHIVE.read_bytes())
    lab.load("ulmfit")
    mirror.files.clear()
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("the pickle was read again"))
    model, expected = lab.load("ulmfit"), json.loads(EXPECTED.read_bytes())
    for text, tokens, scores in zip(TEXTS, *expected.values(), strict=True):
        trace = model.read(text)
        assert trace.tokens == tokens
        found = model.heads["lm"](torch.tensor(trace.states[-1, -1]))
        np.testing.assert_allclose(found.detach(), scores, atol=1e-5)
    assert model.read("Good play").pieces == [[2], [3]]  # after xxbos and xxmaj


def test_ulmfit_can_be_fine_tuned_and_kept(serve, tmp_path):
    serve("ulmfit", ARCHIVE.read_bytes())
    options = {"strategy": "ulmfit", "steps": 2, "lm_epochs": 0.1, "out": tmp_path / "run"}
    tuned = lab.finetune("ulmfit", "demo-question-types", **options)
    again = lab.load(tmp_path / "run")
    assert again.read("Who is it?").tokens == ["xxbos", "xxmaj", "who", "is", "it", "?"]
    assert again.predict(TEXTS) == tuned.predict(TEXTS)


@given(st.text("aAB1 .!/'é\n", min_size=1, max_size=30))
def test_fastais_rules_keep_a_token_for_every_word_of_letters(text):
    aligned = Alignment(text, None, fastai_tokenizer(list(ROLES.values())).encode(text), None)
    words = zip(aligned.words, aligned.pieces, strict=True)
    assert all(pieces for word, pieces in words if word.isalpha())


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return os.mkdir, (str(self.file),)


@pytest.mark.parametrize("name", ["itos_wt103.pkl", "lstm_fwd.pth"])
def test_a_pickle_that_holds_code_is_refused(tmp_path, name):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "wt103-fwd"
    assert "lm" in lab.load(folder).offers
    (folder / name).write_bytes(pickle.dumps(Trap(tmp_path / "ran"), protocol=2))
    with pytest.raises(lab.LabError, match=name):
        lab.load(folder)
    assert not (tmp_path / "ran").exists()


def test_glove_loads_by_name_and_a_wrong_file_is_refused(serve, mirror, tmp_path):
    serve("glove", content := glove_file(tmp_path))
    [path] = (each for each in mirror.files if each.endswith(".gz"))
    mirror.files[path] = content[:-1] + b"?"
    with pytest.raises(lab.LabError, match="not the file that was published"):
        lab.load("glove")
    mirror.files[path] = content
    for _ in ("from the text", "from safetensors"):
        assert lab.load("glove").read("Play zither").states.tolist() == [[[3, 4, 5], [0, 0, 0]]]


def test_a_failed_download_says_how_to_give_the_files_by_hand(serve, tmp_path):
    serve("elmo-small")
    with pytest.raises(lab.LabError, match="error 404") as caught:
        lab.load("elmo-small")
    folder = Path(str(caught.value).rpartition("into ")[2].rstrip("."))
    contents = elmo_files(write_release(tmp_path))
    for address, content in zip(RELEASES["elmo-small"].addresses, contents, strict=True):
        assert address in str(caught.value)
        (folder / address.rpartition("/")[2]).write_bytes(content)
    assert is_downloaded("elmo-small") and "characters" in lab.load("elmo-small").offers


def test_views_offer_them_and_prefer_them_once_they_are_there(serve, tmp_path):
    serve("elmo-small", *elmo_files(write_release(tmp_path)))
    serve("ulmfit", ARCHIVE.read_bytes())
    serve("glove", glove_file(tmp_path))
    for view, name in [
        (widgets.Recurrent, "elmo-small"),
        (widgets.Schedules, "ulmfit"),
        (widgets.Vectors, "glove"),
    ]:
        before = view(runner=ManualRunner())
        assert before.settings["model"].endswith("-mini") and before.spec["sizes"][name] > 50
        lab.load(name)
        assert view(runner=InlineRunner()).data["models"][0]["name"] == name

    data = widgets.Recurrent(runner=InlineRunner()).data
    assert data["directions"]["guesser"] == "elmo-mini" and "explanation" not in data["mix"]
