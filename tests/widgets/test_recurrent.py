import numpy as np
import pytest

import lab
from lab.analysis.fading import by_distance, influence
from lab.data.gallery import everyday_sentences
from lab.minis.twins import train_twins
from lab.weights.runs import read_record
from lab.weights.saved import runs_folder
from lab.weights.shipped import TWINS
from tests.lab.pretraining.small import pretrain
from widgets import Recurrent
from widgets.frame import openings
from widgets.frame.runners import InlineRunner
from widgets.recurrent import mix
from widgets.recurrent.settings import RecurrentSettings

SCREENS = ("gates", "fading", "directions", "spelling", "mix")


@pytest.fixture
def view():
    return Recurrent(runner=InlineRunner())


def test_the_recorded_opening_is_what_is_measured_now(view):
    recorded = openings.recorded("recurrent", RecurrentSettings())
    then, now = (data["fading"]["readers"] for data in (recorded, view.data))
    for old, new in zip(then, now, strict=True):
        np.testing.assert_allclose(old["shares"], new["shares"], atol=1e-3)
    np.testing.assert_allclose(recorded["mix"]["among"], view.data["mix"]["among"], atol=0.1)


def test_a_new_sentence_joins_the_mix_and_its_rare_words_are_named(view):
    spelling = view.data["spelling"]
    view.update(text="Quokkas play 밥 </script>")
    assert view.data["spelling"] is spelling
    assert view.data["mix"]["asked"][-1]["parts"] == ["Quokkas ", "play", " 밥 </script>"]
    assert view.data["directions"]["outside"][:3] == [True, False, True]
    assert view.data["wordNote"].startswith("Rare for elmo-mini: Quokkas, 밥")
    view.update(text="Yes")
    assert len(view.data["mix"]["asked"]) == 5 and "wordNote" not in view.data


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"text": " "}, "empty"),
        ({"text": "a " * 41}, "41 words"),
        ({"spelling": "two words"}, "just one"),
        ({"word": "table"}, "no senses"),
        ({"model": "word2vec-mini"}, "no LSTM"),
    ],
)
def test_bad_input_is_named_and_the_picture_stays(view, changes, cause):
    before = view.data
    with pytest.raises(lab.LabError, match=cause):
        view.update(**changes)
    assert view.data is before


def test_a_saved_ulmfit_is_offered_and_fills_the_screens_that_it_can(tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path))
    for family in ("ulmfit", "gpt"):
        pretrain(family, out=runs_folder() / family)
    view = Recurrent(runs_folder() / "ulmfit", runner=InlineRunner())
    offered = set(dict(view.spec["models"]).values())
    assert {"elmo-mini", "ulmfit", "gpt", "BERT-base"} <= offered
    assert [s for s in SCREENS if "explanation" in view.data[s]] == ["directions", "spelling"]


def test_the_twins_differ_in_their_gates_and_their_own_best_rate_alone():
    lstm, rnn = (read_record(TWINS / name)["made"] for name in ("lstm", "rnn"))
    differing = {key for key, value in lstm["settings"].items() if rnn["settings"][key] != value}
    assert {"gates"} <= differing <= {"gates", "rate"} and lstm["corpus"] == rnn["corpus"]


def test_the_manual_is_right_about_who_remembers():
    text = " ".join(everyday_sentences()[:3])
    rnn, lstm, elmo = (
        by_distance(influence(lab.load(name), text, cells=name != TWINS / "rnn"))[6:12].mean()
        for name in (TWINS / "rnn", TWINS / "lstm", "elmo-mini")
    )
    assert lstm < 1.1 * rnn and elmo > 1.5 * rnn


@pytest.mark.slow
def test_twins_are_trained_by_their_command(tmp_path):
    perplexities = train_twins("demo-corpus", tmp_path / "twins", steps=20)
    for name, perplexity in perplexities.items():
        assert 1 < perplexity < len(lab.load(tmp_path / "twins" / name).tokenizer)


def test_the_mix_takes_a_transformer_and_an_inflected_word():
    data = Recurrent("gpt-mini", "She plays chess.", runner=InlineRunner()).data
    assert [s for s in SCREENS if "explanation" not in data[s]] == ["mix"]
    assert data["mix"]["layers"] == [0, 1, 2, 3, 4]
    assert data["mix"]["asked"][-1]["parts"] == ["She ", "plays", " chess."]


@pytest.mark.parametrize("name", ["elmo-mini", "bert-mini"])
def test_the_words_that_are_sent_hold_the_nearest_of_any_mix(name, monkeypatch):
    def nearest(data, shares):
        factors = np.array([shares[i] * shares[j] for i, j in data["pairs"]])
        cosines = data["toWords"] @ factors / np.sqrt(data["wordSquares"] @ factors)
        return [
            [
                each
                for index in np.argsort(-row)
                if (each := data["names"][index]) not in use["beside"]
            ][:8]
            for row, use in zip(cosines, data["asked"], strict=True)
        ]

    some = Recurrent(name, runner=InlineRunner()).data["mix"]
    monkeypatch.setattr(mix, "contenders", lambda _, squares, __: np.arange(len(squares)))
    whole = Recurrent(name, runner=InlineRunner()).data["mix"]
    assert len(some["names"]) < len(whole["names"]) / 2
    for shares in np.random.default_rng(1).dirichlet([0.5] * len(some["layers"]), 30):
        assert nearest(some, shares) == nearest(whole, shares)
