import json
import subprocess
import sys

import pytest

import lab
from lab.tasks.few_shot import Examiner, curve, few_shot
from lab.tasks.generation import Decoding, generate
from lab.tasks.prompts import few_shot_task
from lab.tasks.scoring import score
from tests.hosts import ROOT
from tests.lab.tasks.language_models import ours
from widgets import Prompting
from widgets.frame import openings, registry
from widgets.frame.runners import InlineRunner, ManualRunner
from widgets.prompting.presets import TASKS
from widgets.prompting.settings import PromptingSettings

PAIRS = [(f"the {a} {b}", b) for a in ("cat", "dog") for b in ("sat", "ran", "on", "a", "mat")]


def make(kind="gpt2", **options):
    options = {"compare": None, "data": PAIRS, "runner": InlineRunner(), **options}
    return Prompting(ours(kind), **options)


def watch(view, screen):
    seen = []
    view.observe(lambda change: seen.append(change.new[screen]), "data")
    return seen


@pytest.fixture
def trials(monkeypatch):
    """The (shots, draw) of every trial that is run to its end."""
    run, real = [], Examiner.trial

    def trial(*given):
        found = real(*given)
        run.append((found.shots, found.draw))
        return found

    monkeypatch.setattr(Examiner, "trial", trial)
    return run


@pytest.mark.parametrize("kind", ["gpt2", "llama", "lstm"])
def test_the_numbers_are_the_labs(kind):
    model = ours(kind)
    view = make(kind, text="the cat sat", given="a dog ran", prompt="the", method="beam", run=True)
    after = score(model, "the cat sat", "a dog ran")
    assert view.data["probability"]["after"]["perplexity"] == pytest.approx(after.perplexity)

    *_, last = generate(model, "the", Decoding("beam", tokens=30))
    writing = view.data["generate"]
    assert writing["text"] == last.text
    for beam in writing["beams"]:  # each is a path through the columns
        rows = [step["row"] for step in beam["steps"]]
        parents = [writing["columns"][at][row]["parent"] for at, row in enumerate(rows)]
        assert parents[1:] == rows[:-1]

    task, data = few_shot_task(lab.read_examples(PAIRS)), view.data["few-shot"]
    expected = curve(list(few_shot(model, task, data["shots"])))
    assert [point["mean"] for point in data["sides"][0]["curves"]["token"]] == [
        point.mean for point in expected
    ]
    assert data["credit"] == "With 10 rows, 5 can be held out and 5 shown as examples."


def test_a_curve_waits_for_run_and_is_remembered(trials):
    view = make(compare=ours("lstm"))
    view.update(most_shots=1, draws=2)
    assert (trials, view.data["few-shot"]["planned"]) == ([], 6)
    seen = watch(view, "few-shot")
    view.run()
    assert sorted({data["done"] for data in seen}) == list(range(7))
    assert trials == [(0, 0), (0, 0), (1, 0), (1, 0), (1, 1), (1, 1)]
    trials.clear()
    view.update(draws=3, text="the mat")
    assert (trials, view.data["few-shot"]["done"]) == ([], 6)
    view.run()
    assert trials == [(1, 2), (1, 2)]
    view.update(description="Copy the last word:")
    assert view.data["few-shot"]["done"] == 0


def test_a_stopped_curve_stays_stopped_until_run(trials):
    view = make()

    def stop(change):
        if change.new["few-shot"]["done"] == 2:
            view.unobserve(stop, "data")
            view._receive(None, {"type": "stop"}, [])

    view.observe(stop, "data")
    view.run()
    view.update(text="the dog")
    assert len(trials) == view.data["few-shot"]["done"] == 2
    view.run()
    assert len(trials) == len(set(trials)) == view.data["few-shot"]["planned"]


def test_a_text_is_streamed(monkeypatch):
    monkeypatch.setattr("widgets.prompting.picture._SECONDS_BETWEEN_PICTURES", 0)
    view = make("lstm")
    seen = watch(view, "generate")
    view.update(tokens=5)
    assert sorted({len(data["beams"][0]["steps"]) for data in seen}) == [1, 2, 3, 4, 5]


def test_a_refused_text_leaves_the_picture():
    view = make(text="the cat")
    before = view.data
    for wrong in [{"text": ""}, {"prompt": "cat " * 500}, {"template": "x"}, {"source": "no-such"}]:
        with pytest.raises(lab.LabError):
            view.update(**wrong)
        assert view.data is before
    view.update(given="a dog")
    assert view.data["probability"]["text"] == "the cat"


def test_a_short_context_is_explained_screen_by_screen():
    view = make(text="the cat", prompt="cat " * 500, task="translation", data=None)
    assert "reads at most 160" in view.data["generate"]["problem"]
    view.update(most_shots=32, items=2, draws=1, run=1)
    [side], [warning] = view.data["few-shot"]["sides"], view.data["few-shot"]["warnings"]
    assert warning.endswith(f": {side['fit']} examples fit.")
    fitting = [k for k in (0, 1, 2, 4, 8, 16) if k <= side["fit"]]
    assert [trial["shots"] for trial in side["trials"]] == fitting


def test_a_model_that_cannot_predict_gets_an_explanation(tiny):
    for model, why in [(tiny, "both directions"), (tiny.static(), "table of vectors")]:
        view = Prompting(model, runner=InlineRunner())
        assert all(why in view.data[tab]["problem"] for tab in ("probability", "few-shot"))
    data = make(compare=tiny, run=True).data["few-shot"]
    assert "both directions" in data["warnings"][0]
    assert [bool(side["trials"]) for side in data["sides"]] == [True, False]


@pytest.mark.parametrize("task", TASKS)
def test_every_task_runs(task):
    view = make("lstm", task=task, data=None)
    view.update(items=3, draws=1, most_shots=1, run=1)
    data = view.data["few-shot"]
    assert (view.settings["tab"], data["done"], data["warnings"]) == ("few-shot", 2, [])
    assert "model-written" in data["credit"]


def test_the_recorded_curve_is_labelled_and_only_for_its_own_settings(monkeypatch, trials):
    monkeypatch.setattr(registry, "load", lambda name, progress: ours("lstm"))
    recorded = openings.recorded("prompting", PromptingSettings())["few-shot"]
    assert recorded["done"] == recorded["planned"] > 0
    runner = ManualRunner(interactive=True)
    view = Prompting("gpt2", runner=runner)
    view.update(text="the cat")
    runner.run()
    assert (view.data["few-shot"], trials) == ({**recorded, "recorded": True}, [])
    view.update(items=2)
    runner.run()
    assert (view.data["few-shot"]["recorded"], view.data["few-shot"]["done"]) == (False, 0)


def test_stored_settings_still_load():
    stored = json.loads((ROOT / "tests/fixtures/settings/prompting-1.json").read_text())
    assert PromptingSettings().updated(stored).to_json().items() >= stored.items()


def test_the_first_picture_needs_no_torch():
    code = "import sys, widgets; assert widgets.Prompting().data and 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_a_space_after_the_text_changes_no_picture():
    plain, spaced = (make(text=each, prompt=each).data for each in ("the cat", "the cat "))
    assert (spaced["generate"], spaced["probability"]) == (plain["generate"], plain["probability"])
