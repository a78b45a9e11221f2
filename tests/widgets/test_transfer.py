import io
import json

import numpy as np
import openpyxl
import pytest

import lab
from lab.data.rows import Example, Examples
from lab.finetuning import race_rates
from lab.finetuning.evaluation import evaluate
from lab.finetuning.metrics import metrics
from lab.finetuning.settings import COMBINATIONS
from lab.progress import silent
from lab.weights.shipped import shipped_names
from tests.hosts import ROOT
from tests.lab.finetuning.toys import backbone, finetune, toy
from widgets import Transfer
from widgets.frame import openings
from widgets.frame.picker import picker_answers
from widgets.frame.registry import Registry
from widgets.frame.runners import InlineRunner
from widgets.transfer.settings import WAYS, TransferSettings
from widgets.transfer.trying import tried

RECORDED_RATE = race_rates.recorded_rate


@pytest.fixture(autouse=True)
def short_races(monkeypatch):
    monkeypatch.setattr(race_rates, "steps_for", lambda labels: 5)
    monkeypatch.setattr(race_rates, "recorded_rate", lambda *_: 0.01)


def inline(family="bert", data="classification", **options):
    model = backbone(family) if isinstance(family, str) else family
    data = toy(data) if isinstance(data, str) else data
    return Transfer(model, data, runner=InlineRunner(), **{"seeds": 1, "labels": 16} | options)


@pytest.mark.parametrize(
    ("family", "task"),
    [
        ("word2vec", "classification"),
        ("elmo", "tagging"),
        ("ulmfit", "regression"),
        ("gpt", "choice"),
        ("bert", "questions"),
    ],
)
def test_each_screen_agrees_with_the_trained_models(family, task):
    view = inline(family, task)
    held, data = view._painter.shown.race.held, view.data
    assert data["strategies"] == [s for s in ("full", "ulmfit") if task in COMBINATIONS[s]]
    assert [form["family"] for form in data["forms"] if form["tokens"]][-2:] == ["GPT", "BERT"]
    for way in WAYS:
        model, [curve] = view.trained(way), data["race"]["contestants"][way]["curves"]
        assert curve[-1] == (5, pytest.approx(next(iter(evaluate(model, held).scores.values()))))
        assert len(data["outcomes"][way]["given"]) == len(data["items"]["right"])
        assert data["tried"][way]["kind"] == task and data["sheets"][way]["rows"] == len(held)
    frozen, tuned = data["ways"]["frozen"], data["ways"]["tuned"]
    assert not any(layer["learns"] for layer in frozen["layers"])
    assert frozen["learning"] == frozen["new"] == frozen["head"] + frozen["mix"]
    assert tuned["new"] == tuned["head"] + tuned["newRows"] < data["ways"]["scratch"]["new"]
    assert sum(data["outcomes"]["frozen"]["mix"]["shares"]) == pytest.approx(1)


def test_contestants_that_take_turns_end_as_if_trained_alone():
    view = inline("gpt", seeds=2)
    race = view._painter.shown.race
    options = {"steps": 5, "batch": 16, "rate": 0.01, "hold_out": 0}
    alone = finetune("gpt", race.pool.sample(16, 0), device=view.trained().device, **options)
    np.testing.assert_allclose(
        alone.read("the is").states, view.trained().read("the is").states, atol=1e-5
    )
    assert len(view.data["race"]["prompted"]) == 2
    assert [text for text, part in view.data["ways"]["tuned"]["form"]["tokens"] if part < 0] == [
        "Start",
        "Extract",
    ]


def test_typing_keeps_the_race_and_more_labels_add_a_point():
    view = inline(strategy="ulmfit")
    model = view.trained()
    view.update(text="the was of")
    found = view.data["tried"]["tuned"]
    assert view.trained() is model and found["answer"] == model.predict("the was of")
    assert sum(chance for _, chance in found["chances"]) == pytest.approx(1)
    view.update(labels=10**6)
    assert [labels for labels, _ in view.data["byLabels"]] == [16, view.data["task"]["rows"]]


def test_rates_are_tuned_alike_and_never_on_the_held_out_rows(monkeypatch):
    searches, search = [], race_rates.search

    def noted(parent, strategy, train, validation, rates, **options):
        searches.append((strategy, len(rates), train.rows + validation.rows))
        return search(parent, strategy, train, validation, rates, **options)

    monkeypatch.setattr(race_rates, "search", noted)
    view = inline()
    view.update(tune=True)
    sample = set(view._painter.shown.race.pool.sample(16, 0))
    assert [(s, n, set(rows)) for s, n, rows in searches] == [
        (strategy, 3, sample) for strategy in ("scratch", "frozen", "full", "lora")
    ]


def test_a_spreadsheets_texts_stay_texts(tmp_path):
    file = tmp_path / "new.csv"
    file.write_text("text\n=1+1 the is\n@was of\n007\n")
    view = inline()
    view.update(file=str(file))
    content = view._answers()["predictions"]({"way": "tuned", "ending": "xlsx"}, silent)
    rows = list(openpyxl.load_workbook(io.BytesIO(content)).active.rows)[1:]
    assert [row[0].value for row in rows] == ["=1+1 the is", "@was of", "007"]
    assert {cell.data_type for row in rows for cell in row[:2]} == {"s"}
    assert [row[1].value for row in rows] == view.trained().predict([r[0].value for r in rows])
    chances = [
        max(each.values()) for each in view.trained().probabilities([r[0].value for r in rows])
    ]
    assert [row[2].value for row in rows] == pytest.approx(chances, abs=1e-5)
    assert [row[2] for row in view.data["sheets"]["tuned"]["table"][1:]] == pytest.approx(chances)
    view.update(file=str(tmp_path / "absent.csv"))
    assert "absent.csv" in view.data["sheets"]["tuned"]["explanation"]


def test_a_long_passage_is_scored_whole_and_a_loaded_head_answers_too():
    reader = finetune("bert", toy("questions"), steps=30, length=16)
    passage = "the of a and " * 8 + "was 밥 to in"
    found = tried(reader, "the", passage)
    assert "".join(found["pieces"]) == passage and found["chances"].sum(axis=0).max() <= 1.0001
    marked = "".join(
        p for p, is_in in zip(found["pieces"], found["isAnswer"], strict=True) if is_in
    )
    assert marked.strip() == reader.predict([("the", passage)])[0]
    assert inline(reader, "questions").data["tried"]["own"]["kind"] == "questions"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (toy("roles"), "transfer-lab finetune"),
        (Examples((Example("a", label="x"),) * 9, "one", "classification"), "two classes"),
    ],
)
def test_data_that_does_not_fit_is_refused(data, cause):
    with pytest.raises(lab.LabError, match=cause):
        inline(data=data)


def test_the_minis_have_recorded_rates_and_stored_settings_open():
    for name in shipped_names():
        assert all(RECORDED_RATE(lab.load(name), strategy) for strategy in COMBINATIONS)
    stored = json.loads((ROOT / "tests/fixtures/settings/transfer-1.json").read_text())
    assert stored.items() <= TransferSettings().updated(stored).to_json().items()
    recorded = openings.recorded("transfer", TransferSettings())
    for each in recorded["race"]["contestants"].values():
        assert each["rate"] == RECORDED_RATE(lab.load(TransferSettings.model), each["strategy"])


def test_each_task_has_the_score_that_needs_no_model():
    choice = inline(data=lab.read_examples("demo-endings"), labels=4)
    assert (choice.data["race"]["trivial"], choice.data["race"]["commonest"]) == ("chance", 0.25)
    _, label, _, _ = choice.data["sheets"]["tuned"]["table"][1]
    assert label in choice._painter.shown.race.held[0].choices

    view = inline(data=lab.read_examples("demo-questions"), labels=20)
    held, found = view._painter.shown.race.held, view.data["tried"]["tuned"]
    assert view.data["race"]["commonest"] == metrics("questions", held, [""] * len(held))["F1"]
    np.testing.assert_allclose(found["chances"].sum(axis=0) + found["noAnswer"], 1, atol=1e-5)


def test_rows_to_predict_need_no_label_column(tmp_path):
    rows = [f"Student {n},What a very long comment number {n} is,{'ab'[n % 2]}" for n in range(9)]
    (file := tmp_path / "new.csv").write_text("\n".join(["Student,Comment,Verdict", *rows]))
    ask, question = picker_answers(Registry())["preview"], {"source": str(file), "choices": {}}
    assert ask(question | {"kind": "examples"}, silent)["role"] == "label"
    assert ask(question | {"kind": "unlabelled"}, silent)["source"] == f"{file}::label=none"
