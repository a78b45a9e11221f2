import json
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import lab
import widgets
from lab.analysis.lexicon import Indexing, lexicon
from lab.analysis.neighbours import nearest_among, unit
from lab.analysis.occurrences import backdrop, use_vector
from lab.analysis.senses import self_similarity
from lab.data.corpora.uses import Use
from lab.data.gallery import built_in_sentences, gallery_entry
from lab.progress import silent
from lab.text.forms import own_forms, spans_of
from tests.hosts import ROOT
from widgets.frame import openings
from widgets.frame.packing import pack, to_json
from widgets.frame.registry import Registry
from widgets.frame.runners import InlineRunner
from widgets.polysemy.picture import Painter
from widgets.polysemy.settings import PolysemySettings


@pytest.fixture
def polysemy(tiny):
    return lambda *word, **options: widgets.Polysemy(tiny, *word, **options, runner=InlineRunner())


def texts(view):
    return ["".join(point["parts"]) for point in view.data["points"]]


def nearest_words(view, point, layer=-1, side=0):
    words = view.data["models"][side]["words"]
    return [words["names"][index] for index in words["indices"][layer, point]]


def test_the_nearest_sentence_is_that_of_the_full_space(polysemy, tiny):
    view = polysemy("fan")
    vectors = np.stack([tiny.read(text).vector("fan") for text in texts(view)], axis=1)
    units = unit(vectors, backdrop(tiny).mean)[-1]
    expected = (units @ units.T - 2 * np.eye(len(units))).argmax(axis=1)
    assert view.data["models"][0]["sentences"]["indices"][-1, :, 0].tolist() == expected.tolist()
    assert not {"fan", "fans", "fanned"} & set(view.data["models"][0]["words"]["names"])


def test_a_typed_sentence_joins_without_moving_the_others(polysemy):
    view = polysemy()
    before = view.data["models"][0]
    view.update(typed=["😀 They PLAY a play and played on.", "No such word.", "She plays."])
    after = view.data["models"][0]
    assert [point["id"] for point in view.data["points"][120:]] == ["t0:2", "t0:4", "t2:1"]
    np.testing.assert_array_equal(after["positions"][:, :120], before["positions"])
    assert after["separation"] == before["separation"]


MOLES = [
    "A mole dug up the lawn.",
    "The mole eats worms.",
    "Our cat caught a mole.",
    "The agency suspected a mole.",
    "A mole leaked the files.",
    "She has a mole on her cheek.",
    "The doctor removed the mole.",
    "Add one mole of salt.",
]


@pytest.mark.parametrize("pasted", [0, 2, 4, 7])
def test_typed_and_pasted_sentences_give_the_same_picture(polysemy, pasted):
    expected = polysemy("mole", sentences=MOLES).data["models"][0]
    view = polysemy("mole", sentences=MOLES[:pasted])
    for count in range(pasted, len(MOLES)):
        view.update(typed=MOLES[pasted : count + 1])
    for name in ("positions", "selfSimilarity"):
        np.testing.assert_allclose(view.data["models"][0][name], expected[name], atol=1e-5)


def test_self_similarity_counts_a_sentence_that_is_placed_on_the_gallerys_map(polysemy):
    view = polysemy("bank", sentence="Planes bank as they turn.")
    typed, pasted = (
        view.data["models"][0],
        polysemy("bank", sentences=texts(view)).data["models"][0],
    )
    assert typed["fixed"] == 24
    np.testing.assert_allclose(typed["selfSimilarity"], pasted["selfSimilarity"], atol=1e-5)


def test_a_word_that_no_sentence_has_is_kept_for_those_to_come(polysemy):
    view = polysemy("mole")
    assert (view.data["word"], view.data["points"]) == ("mole", [])
    view.update(typed=MOLES[:1])
    assert texts(view) == MOLES[:1]


def test_a_static_model_has_one_dot_and_one_list_of_neighbours(polysemy, tiny):
    view = polysemy(compare=tiny.static())
    contextual, static = view.data["models"]
    assert np.ptp(static["positions"]) < 1e-6 < np.ptp(contextual["positions"])
    assert nearest_words(view, 0, side=1) == nearest_words(view, 60, side=1)
    assert nearest_words(view, 0) != nearest_words(view, 60)


def test_a_lone_word_still_has_nearest_other_words(polysemy):
    view = polysemy("zebra", sentence="A zebra grazed.")
    assert len(view.data["points"]) == 1 and len(nearest_words(view, 0)) == 8


@pytest.mark.parametrize("count", [3, 1000])
def test_pasted_sentences_keep_their_senses_and_report_what_is_left_out(polysemy, count):
    lines = [f"{['Spy', 'animal ', 'spy'][n % 3]}| The mole number {n} hid." for n in range(count)]
    view = polysemy("mole", sentences=[*lines, "", "Nothing to see."])
    assert view.data["models"][0]["positions"].shape == (3, count, 2)
    assert [sense["name"] for sense in view.data["senses"]] == ["Spy", "animal"]
    assert f"line {count + 2}" in view.data["notices"][0]


def test_a_small_corpus_supplies_the_uses_but_not_the_other_words(polysemy, tmp_path):
    novel = tmp_path / "novel.txt"
    opening = "Sailors feared the storm. Sailors feared the storm. The whale rose from the sea. "
    endless = "The whale swam on" + " and on" * 300 + "."
    novel.write_text(textwrap.fill(opening + "A white whale dived. " + endless, 70))
    view = polysemy("whale", corpus=novel)
    assert texts(view) == ["The whale rose from the sea.", "A white whale dived."]
    assert "too long" in view.data["notices"][0]
    assert view.data["models"][0]["words"]["among"] > 3000


def test_a_larger_corpus_supplies_its_own_other_words(polysemy):
    words = polysemy("bank", corpus="demo-corpus").data["models"][0]["words"]
    corpus = (ROOT / "lab/data/builtin/corpus.txt").read_text()
    assert words["among"] > 1000 and all(example in corpus for example in words["examples"])


def test_a_spreadsheet_gives_what_its_pasted_rows_give(polysemy, tmp_path):
    rows = ["1,A mole dug here.,pest", "2,Moles eat worms.,pest", "3,The mole leaked files.,spy"]
    (tmp_path / "mine.csv").write_text("\n".join(["id,sentence,sense", *rows]))
    uploaded = polysemy("mole", corpus=tmp_path / "mine.csv")
    pasted = polysemy("mole", sentences=[row.replace(",", "\t") for row in rows])
    assert uploaded.data["points"] == pasted.data["points"]
    assert [point["sense"] for point in pasted.data["points"]] == [0, 0, 1]
    elsewhere = polysemy("play", corpus=tmp_path / "mine.csv")
    assert elsewhere.data["word"] == "mole" and "not in mine.csv" in elsewhere.data["notices"][0]


@pytest.mark.parametrize(
    ("word", "sentence", "at"),
    [("new", "The news is new.", 3), ("rose", "Prices rise like a rose.", 4)],
)
def test_the_exact_word_wins_over_what_looks_like_a_form_of_it(polysemy, word, sentence, at):
    points = polysemy(word, sentence=sentence).data["points"]
    assert [point["at"] for point in points if point["id"][0] == "t"] == [[at, at]]


def test_an_overlong_pasted_line_is_named_and_the_rest_are_kept(polysemy):
    view = polysemy("mole", sentences=["A mole.", "Endless mole" + " on" * 600])
    assert texts(view) == ["A mole."] and "Endless mole" in view.data["notices"][0]


@pytest.mark.slow
def test_semcor_brings_its_senses(polysemy, shared_data, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_DATA", str(shared_data))
    view = polysemy(corpus="semcor")
    side = view.data["models"][0]
    assert len(view.data["points"]) == 300 and side["separation"][-1] > side["majority"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"word": " "}, "word is empty"),
        ({"word": "mole", "sentences": ["A mole" + " on" * 600]}, "No sentence here"),
        ({"typed": ["play " * 600], "selected": "t0"}, "602 tokens"),
        ({"typed": [""]}, "sentence is empty"),
        ({"typed": ["x" * 10**6]}, "1,000,000 characters"),
        ({"model": "no such model"}, "no model called"),
        ({"corpus": "no such corpus"}, "no file, folder or data set"),
    ],
)
def test_bad_input_keeps_the_picture_and_its_settings(polysemy, changes, message):
    view = polysemy()
    view.update(selected="30")
    data, settings = view.data, view.settings
    with pytest.raises(lab.LabError, match=message):
        view.update(**changes)
    assert view.data is data and view.settings == settings


def test_stored_settings_of_version_1_open_whole(polysemy):
    stored = json.loads((ROOT / "tests/fixtures/settings/polysemy-1.json").read_text())
    view = polysemy()
    view.update(**stored)
    assert view.settings.items() >= stored.items() and len(view.data["points"]) == 4


@pytest.mark.parametrize("name", widgets.__all__)
@pytest.mark.parametrize("cached", [True, False])
def test_every_view_opens_on_a_recorded_picture_without_torch(name, cached):
    script = f"""
import sys, widgets
from widgets.frame import registry
registry.cached_folder = lambda name: {cached} or None
view = widgets.{name}()
assert view.status["recorded"] and view.data, "run `make openings`"
assert view.status["state"] == "ready"
assert not {{"torch", "transformers", "umap", "plotly"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
def test_the_recorded_opening_is_what_the_model_gives_now(published):
    view = widgets.Polysemy(published("bert-base-uncased"), runner=InlineRunner())
    recorded = openings.recorded("polysemy", PolysemySettings())
    assert recorded["points"] == view.data["points"]
    then, now = recorded["models"][0], view.data["models"][0]
    np.testing.assert_allclose(then["positions"], now["positions"], atol=1e-3)
    np.testing.assert_allclose(then["words"]["cosines"], now["words"]["cosines"], atol=1e-3)


def test_a_script_may_end_while_a_view_is_working(tiny, tmp_path):
    script = """
import time, widgets
view = widgets.Polysemy("bert-tiny")
while view.data is None: time.sleep(0.01)"""
    env = os.environ | {"TRANSFER_LAB_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_second_models_words_do_not_push_out_those_of_the_first(monkeypatch):
    monkeypatch.setattr("widgets.polysemy.picture._REMEMBERED", 2)
    view = widgets.Polysemy("word2vec-mini", runner=InlineRunner())
    view.update(model="static:bert-mini")
    view.update(model="word2vec-mini", compare="static:gpt-mini")
    assert all(side["words"] for side in view.data["models"])


def with_amendment(old, amendment):
    """As `amended` in data.js."""
    if "with" in amendment:
        return amendment["with"]
    if "parts" not in amendment:
        grown = np.zeros(amendment["shape"], old.dtype)
        grown[:, : old.shape[1]] = old
        grown.flat[amendment["at"]] = amendment["values"]
        return grown
    new = [*old, *amendment["more"]] if isinstance(old, list) else dict(old)
    for key, part in amendment["parts"].items():
        key = int(key) if isinstance(old, list) else key
        new[key] = with_amendment(old[key] if "with" not in part else None, part)
    return new


def test_a_typed_sentence_travels_as_a_small_amendment(polysemy, monkeypatch):
    view, sent = polysemy(), []
    monkeypatch.setattr(view, "_send", lambda message, buffers: sent.append(message["state"]))
    view.update(word="fan")
    whole = view.data
    assert any("data" in state for state in sent)
    sent.clear()
    for typed in (["A fan cheered."], ["A fan cheered.", "Fan the fan."], []):
        view.update(typed=typed)
        assert to_json(with_amendment(whole, view.amendment)) == to_json(view.data)
        assert len(to_json(view.amendment)) < len(to_json(whole)) / 10
    assert not any("data" in state for state in sent)
    assert view.get_state()["data"] == pack(whole)  # for a page that joins now


@pytest.mark.parametrize("centre", [True, False])
def test_typed_sentences_give_what_the_plain_functions_give(polysemy, tiny, centre):
    view, typed = polysemy(centre=centre), []
    for text in ("They play a play.", "The play was dull.", "Dogs play outside."):
        view.update(typed=(typed := [*typed, text]))
    found, uses = view.data["models"][0], list(gallery_entry("play").uses)
    uses += [Use(text, *span) for text in typed for span in spans_of(text, "play")]
    vectors = np.stack([use_vector(tiny.read(use.text), use) for use in uses], axis=1)
    units = unit(vectors, backdrop(tiny).mean if centre else None)
    sentences, index = nearest_among(units, 8), lexicon(tiny)
    words = index.nearest(
        vectors, 8, centred=centre, leave_out=own_forms("play"), sentences=texts(view)
    )
    for name, plain in (("sentences", sentences), ("words", words)):
        np.testing.assert_allclose(found[name]["cosines"], plain.cosines, atol=1e-5)
    assert np.array_equal(found["sentences"]["indices"][1:], sentences.indices[1:])  # 0 has ties
    named = np.array(found["words"]["names"])[found["words"]["indices"]]
    assert np.array_equal(named, np.array(index.words)[words.indices])
    plain = self_similarity(vectors, backdrop(tiny).anisotropy)
    np.testing.assert_allclose(found["selfSimilarity"], plain, atol=1e-6)


def test_a_new_models_first_picture_has_words_and_no_sentence_is_read_twice(
    polysemy, tiny, tmp_path, monkeypatch
):
    expected, read, read_many = polysemy().data["models"][0]["words"], [], tiny.read_many
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path))
    monkeypatch.setattr("widgets.polysemy.indexes._SLOW_WEIGHTS", 0)
    monkeypatch.setattr(tiny, "read_many", lambda texts: read.extend(texts) or read_many(texts))
    registry = Registry()
    pictures = Painter(registry).pictures(PolysemySettings(model=registry.name(tiny)), silent)
    first = next(pictures)["models"][0]["words"]
    assert first["soFar"] and first["among"] > 500 and len(read) == 180
    (last,) = (each["models"][0]["words"] for each in pictures)
    assert sorted(read) == sorted(set(built_in_sentences())) and last.keys() == expected.keys()
    assert (last["names"], last["examples"]) == (expected["names"], expected["examples"])


def test_the_order_of_reading_does_not_change_the_index(tiny, tmp_path, monkeypatch):
    sentences = [*built_in_sentences()[::20], built_in_sentences()[0]]
    plain = lexicon(tiny, sentences)
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path))
    indexing = Indexing(tiny, sentences)
    for text in [*sentences[:30], sentences[0], "A sentence from elsewhere."]:
        indexing.add(tiny.read(text))
    assert len(indexing.so_far(40).words) < len(plain.words)
    shared = indexing.whole()
    assert (shared.words, shared.examples) == (plain.words, plain.examples)
    np.testing.assert_allclose(shared.vectors, plain.vectors, atol=1e-5)


def test_a_typed_dot_comes_before_its_words_and_only_its_sentence_is_read(
    polysemy, tiny, monkeypatch
):
    view, read, read_many, sides = polysemy("bank"), [], tiny.read_many, []
    monkeypatch.setattr(tiny, "read_many", lambda texts: read.extend(texts) or read_many(texts))
    view.observe(lambda change: sides.append(change.new["models"][0]), "data")
    typed = [f"Bank number {number} has shut." for number in range(4)]
    for count in range(1, 5):  # from the third on, the map is fitted afresh
        view.update(typed=typed[:count])
    assert read == typed and [side["fixed"] for side in sides[1::2]] == [24, 24, 27, 28]
    for early, whole in zip(sides[::2], sides[1::2], strict=True):
        assert early["wordsFollow"] and whole["words"] and "wordsFollow" not in whole
        for part in ("positions", "sentences"):
            assert to_json(early[part]) == to_json(whole[part])
