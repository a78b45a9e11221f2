import json
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import lab
from lab.tasks.masked_words import fill_blanks, guess_masked, next_sentence
from widgets import Masking
from widgets.frame import openings
from widgets.frame.packing import to_json
from widgets.frame.runners import InlineRunner
from widgets.masking.settings import MaskingSettings, Tab

TEXT = "We ate strawberries and ice cream in New York."
TABS = get_args(Tab)


@pytest.fixture
def make(tiny, published):
    def make(*arguments, model=tiny, **settings):
        settings.setdefault("compare", published("distilgpt2"))
        return Masking(model, *arguments, runner=InlineRunner(), **settings)

    return make


def test_the_draw_is_lab_masks(make, tiny):
    view = make(TEXT, strategy="word", rate=0.5, shares=(0.4, 0.4, 0.2), seed=3)
    masked = lab.mask(tiny, TEXT, "word", 0.5, 3, shares=(0.4, 0.4, 0.2))
    assert view.data["fates"] == masked.fates
    losses = [guess.loss for guess in guess_masked(tiny, masked)]
    assert [guess["loss"] for guess in view.data["guesses"]] == pytest.approx(losses)
    assert view.data["running"][:, -1] == pytest.approx([0.4, 0.4, 0.2], abs=0.04)


def test_the_strategies_are_lab_masks_and_losses_wait_to_be_asked_for(make, tiny):
    view = make(TEXT, tab="strategies", rate=0.3, seed=1)
    for row in view.data["rows"]:
        assert row["fates"] == lab.mask(tiny, TEXT, row["strategy"], 0.3, 1).fates
        assert row["loss"] is None
    phrases = [view.data["labels"][start:end] for start, end in view.data["matches"]]
    assert ["ice", "cream"] in phrases
    view.update(trials=3)
    assert all(row["loss"][0] > 0 for row in view.data["rows"])


def test_both_tokenizers_pieces_stand_under_their_words(make):
    data = make("Kittens 😀 play", "Yes", tab="input").data
    for cut in data["cuts"]:
        assert [at for column in cut["columns"] for at in column] == list(range(len(cut["ids"])))
    bert, gpt = data["cuts"]
    columns = [" ".join(bert["tokens"][at] for at in column) for column in bert["columns"]]
    assert columns == ["[CLS]", "kitten ##s", "", "[UNK]", "", "play", "[SEP]", "yes", "[SEP]"]
    assert (bert["method"], gpt["method"]) == ("WordPiece", "BPE")


def test_blanks_by_word_by_position_typed_and_unchosen(make, tiny):
    view = make(TEXT, tab="blanks", blanks=["ice cream", 1])
    assert view.data["blanks"] == [1, 4, 5]
    expected = [blank.probability for blank in fill_blanks(tiny, TEXT, [1, 4, 5])]
    assert [blank["probability"] for blank in view.data["masked"]["blanks"]] == expected
    assert len(view.data["causal"]["blanks"]) == 3
    data = make("It is [MASK] today.", tab="blanks").data
    assert [word["text"] for word in data["words"]] == ["It", "is", "[MASK]", "today", "."]
    assert data["blanks"] == [2] and not data["words"][2]["known"]
    view.update(blanks=[])
    assert view.data["masked"]["blanks"] == []


def test_next_sentence_rows(make, tiny):
    own, swapped, *_ = make("It rained.", "We got wet.", tab="next").data["rows"]
    assert own["probability"] == next_sentence(tiny, "It rained.", "We got wet.").probability
    assert swapped["probability"] == next_sentence(tiny, "We got wet.", "It rained.").probability
    assert make("so " * 300, "Yes.", tab="next").data["tooLong"] == 1


def test_a_corpus_of_ones_own(make, tmp_path):
    file = tmp_path / "mine.txt"
    file.write_text("Zebras zigzag.\n" * 5)
    view = make(tab="vocabulary", corpus=file)
    view.update(sample="zigzag 한")
    cuts = [[history[-1][1] for history in each["histories"]] for each in view.data["methods"]]
    assert cuts == [[["zigzag"], ["[UNK]"]], [["␣zigzag"], ["␣", "[UNK]"]]]
    view.update(tab="strategies")
    assert view.data["collocations"]["words"] == 15


def test_the_second_model_is_needed_only_by_two_screens_and_never_blocks_them(make, tmp_path):
    view = make(compare=tmp_path / "nowhere")
    for tab in TABS:
        view.update(tab=tab)
        assert ("nowhere" in to_json(view.data)) == (tab in ("input", "blanks"))


@pytest.mark.parametrize(
    ("name", "explained"),
    [
        ("static:bert-tiny", {"next"}),
        ("distilgpt2", {"draw", "strategies", "next"}),
        pytest.param("distilbert-base-uncased", {"next"}, marks=pytest.mark.slow),
        pytest.param("roberta-base", {"next"}, marks=pytest.mark.slow),
        pytest.param(
            "HuggingFaceTB/SmolLM2-135M", {"draw", "strategies", "next"}, marks=pytest.mark.slow
        ),
    ],
)
def test_a_model_that_lacks_something_gets_an_explanation(make, published, name, explained):
    view = make("They play chess.", "Well.", model=published(name))
    for tab in TABS:
        view.update(tab=tab)
        assert ("explanation" in view.data) == (tab in explained)


@pytest.mark.parametrize("text", ["Hi", "나는 😀 김치", "</script><img src=x>", "[SEP]"])
def test_odd_texts_on_every_screen(make, text):
    view = make(text, text)
    for tab in set(TABS) - {"vocabulary"}:
        view.update(tab=tab)
        assert view.data["tab"] == tab and "<" not in to_json(view.data)


def test_bad_input_is_one_sentence_and_the_picture_stays(make):
    view = make(TEXT)
    before = view.data
    for changes, message in [
        ({"passage": " "}, "empty"),
        ({"passage": "so " * 600}, "at most 512"),
        ({"mask_share": 0.95}, "more than 1"),
        ({"tab": "blanks", "blanks": [40]}, "no word 40"),
    ]:
        with pytest.raises(lab.LabError, match=message):
            view.update(**changes)
        assert view.data is before
    with pytest.raises(lab.LabError, match="is not in"):
        make(TEXT, blanks=["zebra"])


def test_a_screen_opens_although_its_text_is_too_long_for_the_model(make):
    view = make(TEXT, tab="itself")
    assert view.settings["sample"] == TEXT
    view.update(passage="so " * 600)
    view.update(tab="draw")
    assert view.data["tab"] == "draw" and "at most 512" in view.data["explanation"]
    view.update(passage=TEXT)
    assert view.data["fates"]


def test_stored_settings_still_load(make):
    stored = json.loads(
        (Path(__file__).parents[1] / "fixtures/settings/masking-1.json").read_text()
    )
    view = make()
    view.update(**stored)
    assert stored.items() <= view.settings.items() and view.data["trials"] == 2


def test_the_opening_is_recorded_and_needs_no_torch(tiny):
    settings, data = MaskingSettings(), openings.recorded("masking", MaskingSettings())
    assert data["fates"] == lab.mask(tiny, settings.passage, seed=settings.seed).fates
    assert set(data["fates"]) == {"untouched", "mask", "random", "kept"}
    code = "import sys, widgets; widgets.Masking(); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("blank", ["___", "_", "______", "[mask]", "<mask>"])
def test_a_blank_may_be_typed_in_any_usual_way(make, blank):
    typed, usual = (
        make(f"It is {each} in snake_case today.", tab="blanks", blanks=["today"]).data
        for each in (blank, "[MASK]")
    )
    hidden = [word["text"] for word in typed["words"] if word["position"] in typed["blanks"]]
    assert hidden == [blank, "today"]
    for side in ("masked", "causal"):
        assert [each["word"] for each in typed[side]["blanks"]] == typed["blanks"]
        ours, theirs = (
            [each["layers"] for each in data[side]["blanks"]] for data in (typed, usual)
        )
        assert ours == theirs


@pytest.mark.parametrize(
    ("text", "blanks", "ends_in_blank"),
    [
        ("The capital is [MASK] ", [], True),
        ("The capital is Paris", ["Paris"], True),
        ("The capital is [MASK].", [], False),
        ("The capital is Paris.", ["."], False),
        ("The [MASK] is Paris", [], False),
    ],
)
def test_a_missing_full_stop_is_noticed(make, text, blanks, ends_in_blank):
    assert make(text, tab="blanks", blanks=blanks).data["endsInBlank"] is ends_in_blank


def test_next_sentence_reads_inputs_pair_until_it_has_its_own(tiny):
    def shown():
        return [view.data["rows"][0][name] for name in ("first", "second")]

    view = Masking(tiny, compare=tiny, runner=InlineRunner())
    view.update(version=1, tab="next", first="It rained.", second="We ran.")
    assert shown() == ["It rained.", "We ran."]
    view.update(next_pair=["She knocked.", "He opened."])
    assert shown() == ["She knocked.", "He opened."]
    view.update(tab="input")
    assert "rained" in view.data["words"]
