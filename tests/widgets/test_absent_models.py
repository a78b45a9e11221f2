"""The views on a computer that has no published model, and when one arrives."""

import pytest

import lab
import widgets
from apps import record_openings
from apps.cli import main
from lab import visitors
from lab.data.gallery import gallery_words
from lab.progress import silent
from lab.weights.released import download
from widgets.frame import openings
from widgets.frame.registry import BERT, BERT_TINY, GPT_2, STAND_INS
from widgets.frame.runners import InlineRunner, ManualRunner
from widgets.frame.tour_file import read_tour
from widgets.frame.tour_library import SHIPPED, tours_in
from widgets.tour.stops import open_stop

TYPED = "My aunt wrote a play about a lighthouse."


@pytest.fixture(autouse=True)
def asks_no_network(request):
    mirror = request.getfixturevalue("mirror")
    yield
    assert mirror.asked == [] or "mirror" in request.function.__code__.co_varnames


def in_browser(kind, **arguments):
    """A view, and a function that sends it a page's message and lets it finish."""
    view = kind(**arguments, runner=(runner := ManualRunner(interactive=True)))

    def send(message, **changes):
        view._receive(None, {"type": message, "id": "ticket", "changes": changes}, [])
        runner.run()

    send("shown")
    return view, send


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("Polysemy", BERT),
        ("Attention", BERT),
        ("Masking", BERT),
        ("Prompting", GPT_2),
        ("Transfer", BERT_TINY),
    ],
)
def test_an_app_opens_on_the_published_models_recording(name, model):
    view, _ = in_browser(getattr(widgets, name))
    assert view.data["models"][0]["name"] == view.settings["model"] == model
    assert view.status["recorded"] and view.status["absent"][0][0] == model


def test_every_gallery_word_is_recorded_and_the_senses_of_play_and_fan_part():
    view, send = in_browser(widgets.Polysemy)
    for word in gallery_words():
        send("set", word=word)
        assert (view.data["word"], view.status["state"]) == (word, "ready")
        if word in ("play", "fan"):
            assert view.data["models"][0]["separation"][view.settings["layer"]] >= 0.85


@pytest.mark.parametrize("tour", tours_in(SHIPPED).values(), ids=lambda file: file.stem)
def test_every_stop_is_recorded_on_the_model_that_it_should_show(tour):
    for stop in read_tour(tour).stops:
        view = open_stop(stop, ManualRunner(interactive=True))
        assert view.status["recorded"] and view.status["state"] == "ready", stop
        assert view.settings.get("model") not in STAND_INS.values()


def test_the_recordings_are_those_that_their_command_makes_and_fit_their_budget():
    files = set(openings.FOLDER.iterdir())
    assert files == set(map(record_openings.file_of, record_openings.wanted()))
    assert sum(file.stat().st_size for file in files) < 4.5 * 10**6


def test_a_typed_sentence_waits_and_is_answered_when_the_model_comes(mirror):
    view, send = in_browser(widgets.Attention)
    recording = view.data
    send("set", text=TYPED)
    send("look")
    assert "waits for BERT-base" in view.status["error"] and view.status["offer"] == "bert-mini"
    assert view.data is recording and mirror.asked == []
    download(BERT, silent)
    send("look")
    assert view.settings["text"] == TYPED and "lighthouse" in view.data["sides"][0]["tokens"]
    assert not (view.status["recorded"] or view.status["error"] or view.status["absent"])


def test_the_mini_stands_in_until_the_model_comes(mirror):
    view, send = in_browser(widgets.Attention)
    send("set", text=TYPED)
    send("stand-in")
    assert (view.settings["model"], view.settings["text"]) == ("bert-mini", TYPED)
    assert view.spec["weak"] == ["bert-mini"] and view.status["absent"]
    view._answers()["download"](None, silent)
    send("look")
    assert (view.data["models"][0]["name"], view.settings["text"]) == (BERT, TYPED)


def test_changes_that_wait_add_up_and_reset_drops_them():
    view, send = in_browser(widgets.Attention)
    send("set", text=TYPED)
    send("set", layer=2)
    send("set", mask="on")
    assert view.status["waiting"] == {"text": TYPED, "layer": 2, "mask": "on"}
    send("stand-in")
    assert view.settings.items() >= {"model": "bert-mini", "text": TYPED, "mask": "on"}.items()

    view, send = in_browser(widgets.Attention)
    send("set", text=TYPED)
    send("set", **view.spec["opening"])
    assert not (view.status["waiting"] or view.status["error"])


def test_a_recorded_choice_is_shown_while_another_waits():
    view, send = in_browser(widgets.Polysemy)
    send("set", typed=["A fan hummed."])
    send("set", word="fan")
    assert (view.data["word"], view.status["error"]) == ("fan", None)
    assert view.status["waiting"] == {"typed": ["A fan hummed."], "word": "fan"}


def test_a_mini_that_was_chosen_stays(mirror):
    view, send = in_browser(widgets.Attention)
    send("set", text=TYPED)
    send("set", model="gpt-mini")
    download(BERT, silent)
    send("look")
    assert (
        view.settings["model"] == "gpt-mini"
        and view.settings["text"] == TYPED
        and not view.status["absent"]
    )


def test_a_visitor_is_offered_the_mini_and_starts_no_download(monkeypatch, tmp_path):
    monkeypatch.setenv(visitors.VARIABLE, str(tmp_path))
    view, send = in_browser(widgets.Masking)
    send("set", passage=TYPED)
    with pytest.raises(visitors.NotForVisitors):
        view._answers()["download"](None, silent)
    send("stand-in")
    assert view.data["models"][0]["name"] == "bert-mini"


def test_a_program_that_names_no_model_runs_on_the_mini():
    assert widgets.Attention(text=TYPED, runner=InlineRunner()).settings["model"] == "bert-mini"
    view = widgets.Prompting(runner=InlineRunner())
    view.update(text=TYPED)
    assert (view.data["models"][0]["name"], view.settings["compare"]) == ("gpt-mini", "")


def test_a_program_that_names_a_model_gets_it(mirror):
    assert widgets.Attention(BERT, TYPED, runner=InlineRunner()).data["models"][0]["name"] == BERT


def test_attentions_recording_answers_for_its_selected_head():
    view, _ = in_browser(widgets.Attention)
    assert view._detail(["head", 7, 10], silent)
    with pytest.raises(lab.LabError, match="needs BERT-base"):
        view._detail(["head", 0, 0], silent)


@pytest.mark.parametrize("name", ["polysemy", "attention"])
def test_export_saves_the_recording(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["export", name]) == 0
    page = (tmp_path / f"{name}.html").read_text(encoding="utf-8")
    assert f'"models":[{{"name":"{BERT}"' in page and '"recorded":true' in page
