"""A user's own functions, modules, vectors and training loops in the views."""

import numpy as np
import pytest
import torch

import lab
import widgets
from apps.cli import main
from lab import visitors
from lab.analysis.lstm_gates import ARRAYS, lstm_gates
from tests.lab.finetuning.toys import backbone, toy
from tests.lab.pretraining.small import pretrain
from tests.students import Attention, Even, cell, choose, share
from widgets.frame.runners import InlineRunner
from widgets.frame.touring import stop_at
from widgets.schedules.settings import Schedule

TEXT = "They play chess in the park."


def masking(**options):
    return widgets.Masking("bert-mini", TEXT, runner=InlineRunner(), **options)


def schedules(**options):
    given = backbone("gpt"), toy("classification")
    return widgets.Schedules(*given, steps=4, peak=0.01, runner=InlineRunner(), **options)


def recurrent(**options):
    return widgets.Recurrent("ulmfit-mini", "They play.", runner=InlineRunner(), **options)


def test_a_strategy_stands_beside_the_four_and_draws_what_lab_mask_does():
    view = masking(strategy=choose, seed=3)
    fates = lab.mask(lab.load("bert-mini"), TEXT, choose, seed=3).fates
    assert view.data["fates"] == fates and view.settings["own"] == "your choose"
    view.update(tab="strategies", strategy="word", trials=2)
    *built_in, own = view.data["rows"]
    assert [row["strategy"] for row in built_in] == ["token", "word", "span", "pmi"]
    assert own["fates"] == fates and own["loss"][0] > 0


def test_a_strategy_that_is_passed_again_is_drawn_afresh():
    def mine(tokens, rng):
        return chosen

    chosen = [1]
    view = masking(strategy=mine, tab="strategies")
    chosen = [2, 3]
    view.update(strategy=mine)
    assert (view.data["rows"][-1]["spans"], view.data["rows"][-1]["meanSize"]) == ([[2, 4]], 2)


def test_a_fault_keeps_the_last_picture():
    view = masking(strategy=choose)
    before = view.data
    with pytest.raises(lab.LabError, match="“lambda” returned None"):
        view.update(strategy=lambda *_: None)
    assert view.data is before and view.settings["own"] == "your choose"


def test_schedules_are_only_drawn_until_they_are_trained():
    view = schedules(schedule=[share, "constant", lambda *_: 0.5])
    constant, half, own = view.data["runs"]
    wanted = [0.01 * share(step, 4) for step in range(4)]
    assert own["rates"].tolist() == [wanted] * len(view.data["layers"])
    assert own["name"].startswith("your share") and half["name"].startswith("your lambda")
    assert (constant["rates"] == 0.01).all() and (half["rates"] == 0.005).all()
    assert not any(run["outcome"] for run in view.data["runs"])
    view.update(trained=True)
    for run in view.data["runs"]:
        np.testing.assert_array_equal(run["outcome"]["used"], run["rates"])


def test_a_built_in_curve_can_be_only_drawn():
    view = widgets.Schedules("ulmfit-mini", trained=False, runner=InlineRunner())
    assert [run["outcome"] for run in view.data["runs"]] == [None]


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ("trained=false", None),
        ("schedule=cosine", ["cosine"]),
        ('schedule=["slanted","cosine"]', ["cosine", "slanted"]),
    ],
)
def test_the_command_line_draws_schedules_without_training(change, names, monkeypatch, tmp_path):
    drawn = []
    monkeypatch.setattr(widgets.Schedules, "export", lambda view, *_, **__: drawn.append(view))
    out = str(tmp_path / "curves.html")
    arguments = ["--set", "model=ulmfit-mini", "--set", change, "--out", out]
    assert main(["export", "schedules", *arguments]) == 0
    runs = drawn[0].data["runs"]
    assert runs and not any(run["outcome"] for run in runs)
    if names:  # as from Python, without ULMFiT's tricks
        same = widgets.Schedules("ulmfit-mini", schedule=names[::-1], runner=InlineRunner())
        assert [run["pin"] for run in runs] == [run["pin"] for run in same.data["runs"]]


def test_a_pinned_schedule_keeps_its_function_when_the_name_is_used_again():
    view = schedules(schedule=lambda *_: 1)
    view.pin()
    view.update(schedule=lambda *_: 0.5)
    assert [run["rates"][0, 0] for run in view.data["runs"]] == [0.01, 0.005]
    with pytest.raises(lab.LabError, match="“lambda” returned -1 at step 0 of 4"):
        view.update(schedule=lambda *_: -1)


def test_attention_shows_the_modules_weights_beside_the_original():
    model = lab.load("bert-mini", attention=Even)
    view = widgets.Attention(model, TEXT, compare="bert-mini", runner=InlineRunner())
    own, stock = (side["maps"][:, 0] / 65535 for side in view.data["sides"])
    np.testing.assert_allclose(own, 1 / own.shape[-1], atol=1e-4)
    assert stock.max() > 0.3 and view.data["models"][0]["label"] == "bert-mini with Even"


def test_attention_does_not_clip_what_are_no_weights():
    class Scores(Attention):
        def forward(self, x, mask):
            output, weights = super().forward(x, mask)
            return output, 5 * weights

    with pytest.raises(lab.LabError, match="“Scores” returned weights from"):
        widgets.Attention(lab.load("gpt-mini", attention=Scores), TEXT, runner=InlineRunner())


def test_a_right_cell_gives_the_labs_gates_in_every_layer():
    model = lab.load("ulmfit-mini")
    for own, stock in zip(lstm_gates(model, TEXT, cell=cell), lstm_gates(model, TEXT), strict=True):
        for name in ARRAYS:
            np.testing.assert_allclose(getattr(own, name), getattr(stock, name), atol=1e-5)


@pytest.mark.slow
def test_the_gates_are_those_of_the_users_cell():
    def forgetful(*given):
        i, f, *rest = cell(*given)
        return i, 0 * f, *rest

    view = recurrent(cell=cell)
    assert view.data["gates"]["gap"] < 1e-4
    view.update(cell=forgetful)
    assert view.data["gates"]["gap"] > 0.5 and not view.data["gates"]["lstms"][0]["forget"].any()
    with pytest.raises(lab.LabError, match=r"“lambda” returned \(Tensor of .* six tensors"):
        view.update(cell=lambda *given: cell(*given)[4:])
    with pytest.raises(lab.LabError, match=r"returned values from -.* as the input gate"):
        view.update(cell=lambda *given: cell(*given)[::-1])
    with pytest.raises(lab.LabError, match="weights of a ULMFiT"):
        lstm_gates(lab.load("elmo-mini"), TEXT, cell=cell)


PLANTED = "planted.code"
NAMING_CODE = [
    (masking, {"strategy": PLANTED}),
    (masking, {"strategy": "own", "own": PLANTED}),
    (masking, {"tab": "strategies", "own": "your choose"}),
    (schedules, {"curve": "own", "own": PLANTED}),
    (schedules, {"schedule": PLANTED}),
    (schedules, {"pinned": [Schedule(curve="own", own=PLANTED).as_pin()]}),
    (recurrent, {"own": PLANTED}),
    (recurrent, {"cell": PLANTED}),
]


@pytest.mark.parametrize(("make", "changes"), NAMING_CODE)
def test_no_page_address_or_tour_can_name_code(make, changes, tmp_path, monkeypatch):
    """A page and its address send this message, and a tour's stop calls `update`."""
    (tmp_path / "planted.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    masking(strategy=choose)  # another view's function is out of reach too
    view = make(**{"trained": False} if make is schedules else {})
    before = view.settings
    with pytest.raises(lab.LabError):
        view.update(**changes)
    view._runner.interactive = True
    view._receive(None, {"type": "set", "changes": changes, "id": "1"}, [])
    assert view.status["state"] == "error" and "went wrong" not in view.status["error"]
    assert view.settings == before


def test_a_visitor_cannot_name_code(tmp_path, monkeypatch):
    monkeypatch.setenv(visitors.VARIABLE, str(tmp_path))
    with pytest.raises(lab.LabError, match="a page cannot supply code"):
        masking().update(strategy="own", own="tests.students.choose")


def test_a_tour_cannot_hold_a_function():
    view = masking(strategy=choose)
    with pytest.raises(lab.LabError, match="cannot hold your choose"):
        stop_at(view, view.settings, "Mine")


def test_own_vectors_are_a_model():
    words, table = ["cat", "dog", "car", "bus"], torch.tensor([[1, 0], [9, 1], [0, 1], [1, 4.0]])
    model = lab.from_vectors(words, table.requires_grad_(), name="counts")
    assert model.read("A Dog.").vector("Dog").tolist() == [[9, 1]]
    view = widgets.Vectors(model, word="car", runner=InlineRunner())
    assert view.data["models"][0]["label"] == "counts"
    assert view.data["neighbours"]["near"][0]["word"] == "bus"


@pytest.mark.parametrize(
    ("words", "vectors", "said"),
    [
        ("cat", [[1]], "give a list of texts"),
        (["a", 1], [[1], [2]], "give a list of texts"),
        (["a", "a"], [[1], [2]], "“a” is in the list 2 times"),
        (["a", "b"], np.ones((3, 2)), r"shape \(3, 2\).* each of the 2 words"),
        (["a", "b"], [[1], [2, 3]], "give a matrix"),
        (["a", "b"], [[1], [-np.inf]], "“b” holds NaN or infinity"),
    ],
)
def test_wrong_vectors_are_refused(words, vectors, said):
    with pytest.raises(lab.LabError, match=said):
        lab.from_vectors(words, vectors)


def test_a_change_to_one_row_of_a_table_is_not_hidden_by_a_cache():
    model = lab.load("word2vec-mini")
    before = model.fingerprint
    model.backbone.embedding_table().data[500, 20] += 0.01
    assert model.fingerprint != before


def test_a_model_from_the_users_own_loop_is_seen_without_dropout():
    model, before = lab.load("bert-mini"), "bert-mini"
    optimiser = torch.optim.SGD(model.backbone.train().parameters(), lr=0.01)
    model.backbone(model.batch([model.tokenizer.encode(TEXT)])).states[-1][:, 0, 0].sum().backward()
    optimiser.step()
    views = [widgets.Attention(model, TEXT, compare=before, runner=InlineRunner()) for _ in "ab"]
    (first, original), (second, _) = ([side["maps"] for side in v.data["sides"]] for v in views)
    assert (first == second).all() and (first != original).any()


def nudged():
    model = lab.load("bert-mini")
    model.backbone.embedding_table().data.mul_(1.5)
    return model


@pytest.mark.parametrize(
    ("left", "right", "labels"),
    [
        (nudged, lambda: "bert-mini", ["bert-mini, changed", "bert-mini"]),
        (lambda: "bert-mini", nudged, ["bert-mini", "bert-mini, changed"]),
        (lambda: lab.load("bert-mini"), nudged, ["bert-mini", "bert-mini, changed"]),
        (nudged, nudged, ["bert-mini, changed", "bert-mini′, changed"]),
        (lambda: lab.load("bert-mini"), lambda: "bert-mini", ["bert-mini", "bert-mini"]),
    ],
)
def test_a_model_that_was_trained_in_place_is_told_from_its_original(left, right, labels):
    view = widgets.Attention(left(), TEXT, compare=right(), runner=InlineRunner())
    assert [model["label"] for model in view.data["models"]] == labels
    menu = dict(view.spec["models"])
    assert [menu[view.settings[side]] for side in ("model", "compare")] == labels
    first, second = (side["maps"] for side in view.data["sides"])
    assert (first == second).all() == (labels[0].count("changed") == labels[1].count("changed"))


def test_a_run_with_code_is_replayed_and_not_reopened(tmp_path):
    pretrain("gpt", schedule=share, out=tmp_path)
    with pytest.raises(lab.LabError, match=r"needs your own code.* replay its log under Compare"):
        widgets.Pretraining(run=tmp_path, runner=InlineRunner())
    view = widgets.Pretraining(overlay=[tmp_path], tab="compare", runner=InlineRunner())
    assert str(tmp_path.name) in str(view.data) and view.status["state"] == "ready"


@pytest.mark.slow
def test_polysemy_tells_a_changed_model_from_its_original():
    view = widgets.Polysemy(nudged(), word="fan", compare="bert-mini", runner=InlineRunner())
    assert [model["label"] for model in view.data["models"]] == ["bert-mini, changed", "bert-mini"]
