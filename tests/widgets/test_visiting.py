"""A visitor to a shared server, with the messages that a page can send."""

import gzip
import io
import shutil
import zipfile
from dataclasses import fields
from pathlib import Path

import pytest

import lab
import widgets
from apps.catalogue import APPS
from lab import visitors
from lab.progress import Stopped, silent
from lab.visitors import NotForVisitors
from lab.weights.saved import runs_folder
from lab.weights.shipped import FOLDER
from widgets.frame import visiting
from widgets.frame.picker import picker_answers
from widgets.frame.registry import Registry, load
from widgets.frame.runners import InlineRunner, ManualRunner
from widgets.frame.tour_file import settings_of

ROWS = "text,label\n" + "".join(f"we play game {n},{'ab'[n % 2]}\n" for n in range(40))
# Each setting that names a model, data or a run, with those that put it to use.
NAMING = {
    "polysemy": {"model": {}, "compare": {}, "corpus": {}},
    "vectors": {"model": {}},
    "recurrent": {"model": {}},
    "attention": {"model": {}, "compare": {}, "treebank": {}},
    "prompting": {"model": {}, "compare": {"run": 1}, "source": {"run": 1}},
    "masking": {"model": {}, "compare": {"tab": "input"}, "corpus": {"tab": "vocabulary"}},
    "pretraining": {"run": {}, "overlay": {}, "corpus": {}},
    "schedules": {"model": {}, "data": {}},
    "transfer": {"model": {}, "data": {}, "file": {"labels": 8, "seeds": 1}, "parent": {}},
    "evidence": {},
}
TEXTS = """word sentences typed selected text a b c expected ambiguous sentence spelling pair other
off relation given prompt description template first second sample passage phrase probe recorded
pinned preset_pins next_pair claim table before own"""


@pytest.fixture
def become(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "no models"))
    monkeypatch.setattr(visiting, "training_places", lambda: 1)

    def become(name):
        (folder := tmp_path / "class" / name).mkdir(parents=True, exist_ok=True)
        monkeypatch.setenv(visitors.VARIABLE, str(folder))
        return folder

    become("ann")
    return become


def upload(name, content):
    return picker_answers(Registry())["upload"]({"name": name, "bytes": content}, silent)


def preview(source):
    question = {
        "source": source,
        "choices": {},
        "kind": "examples",
        "pasted": source.endswith(".csv"),
    }
    return picker_answers(Registry())["preview"](question, silent)


def test_the_picker_lists_a_visitors_own_files_and_no_others(become, monkeypatch):
    def listed():
        return picker_answers(Registry())["own-files"](None, silent)

    path = upload("mine.csv", ROWS.encode())
    upload("pasted.csv", b"text\nhalf a sent")
    assert listed() == [{"name": "mine.csv", "path": path}]
    become("bob")
    assert listed() == []
    monkeypatch.delenv(visitors.VARIABLE)
    upload("private.csv", ROWS.encode())
    assert listed() == []


@pytest.mark.parametrize("app", APPS)
def test_every_free_text_setting_is_known_to_be_a_name_or_not(app):
    free = {each.name for each in fields(settings_of(app)) if each.type in (str, tuple[str, ...])}
    assert free - set(TEXTS.split()) == set(NAMING[app])


@pytest.mark.parametrize(("app", "name"), [(app, name) for app in NAMING for name in NAMING[app]])
def test_no_setting_opens_a_file_of_the_server(become, tmp_path, app, name):
    if name in ("model", "compare", "run", "overlay", "parent"):
        private = shutil.copytree(FOLDER / "gpt-mini", tmp_path / "private")
    else:
        (private := tmp_path / "private.csv").write_text(ROWS)
    view = APPS[app].view(runner=(runner := ManualRunner()))
    value = [str(private)] if name == "overlay" else str(private)
    if name == "parent":
        kept = runs_folder() / "kept"
        lab.finetune("gpt-mini", "demo-sentiment", steps=1, out=kept, quiet=True)
        view.update(model=str(kept), own_data=True)
    view.update(**NAMING[app][name], **{name: value})
    if (app, name) == ("pretraining", "corpus"):
        view.start()
    try:
        runner.run()
        if name == "treebank":
            view._detail(["syntax"], silent)
        told = repr(view.data)  # a part that fails may leave the rest of the picture
    except lab.LabError as error:
        told = str(error)
    assert "does not offer" in told or "There is no run" in told
    assert "we play game" not in told


def test_a_refusal_does_not_tell_whether_a_file_exists(become, tmp_path):
    def refusal(ask):
        with pytest.raises(NotForVisitors) as caught:
            ask(str(tmp_path / "x.csv"))
        return str(caught.value)

    asks = preview, lambda name: load(name, silent)
    absent = list(map(refusal, asks))
    (tmp_path / "x.csv").write_text(ROWS)
    assert list(map(refusal, asks)) == absent


def test_visitors_have_their_own_uploads_and_runs(become):
    file = upload("mine.csv", ROWS.encode())
    assert preview(f"{file}::label=label")["source"].startswith(file) and preview("demo-sentiment")
    view = widgets.Pretraining(steps=2, runner=InlineRunner())
    view.start()
    view.save("ours")
    run = Registry().choices()[-1][0]
    assert Path(run).name == "ours" and load(run, silent).read("Hello").tokens
    for near in (f"{Path(file).parent}", f"{Path(file).parents[2]}/.. ", f"{file}/../../.."):
        with pytest.raises(NotForVisitors):
            preview(near)

    become("bob")
    assert all(name.endswith("-mini") for name, _ in Registry().choices())
    for ask in (lambda: preview(file), lambda: load(run, silent)):
        with pytest.raises(NotForVisitors):
            ask()
    for name in ("ours", run, "../../ann/runs/ours"):
        with pytest.raises(lab.LabError, match="There is no run"):
            widgets.Pretraining(run=name, runner=InlineRunner())


@pytest.mark.slow
def test_what_is_made_from_a_visitors_things_lies_in_their_folder(become, tmp_path, monkeypatch):
    def files(folder):
        return {file for file in folder.rglob("*") if file.is_file()}

    monkeypatch.setenv("TRANSFER_LAB_HOME", str(home := tmp_path / "home"))
    ann = become("ann")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("story.txt", "We play a secret game all day.\n\n" * 200)
    story, rows = upload("mine.zip", packed.getvalue()), upload("mine.csv", ROWS.encode())
    view = widgets.Polysemy("word2vec-mini", runner=InlineRunner())
    common = files(home)
    assert common and not (ann / "cache").exists()  # the model's index is everyone's

    view.update(corpus=story)
    (training := widgets.Pretraining(corpus=story, steps=2, runner=InlineRunner())).start()
    view.update(model=str(ann / "runs" / training.settings["run"]), corpus="")
    widgets.Schedules(data=rows, steps=1, runner=InlineRunner())
    made = {each.name for each in (ann / "cache").iterdir()}
    assert made >= {"unpacked", "word-index", "tokens", "analysis"}

    bob = become("bob")  # who only pastes
    widgets.Polysemy("word2vec-mini", sentences=["A secret play."], runner=InlineRunner())
    assert len(list((bob / "cache" / "analysis").iterdir())) == 1
    assert files(home) == common


def test_a_visitors_cache_takes_none_of_their_room(become, monkeypatch):
    (cache := become("ann") / "cache").mkdir()
    (cache / "index").write_bytes(bytes(2000))
    monkeypatch.setattr(visitors, "KEPT_BYTES", 1000)
    assert Path(upload("small.txt", b"x")).is_file()


def test_a_visitor_downloads_nothing(become):
    for name in ("bert-base-uncased", "someone/model", "static:static:gpt2"):
        with pytest.raises(NotForVisitors):
            Registry().get(name, silent)
    for ask in (
        lambda: lab.load("gpt2"),
        lambda: lab.read_examples("imdb"),
        lambda: preview("a/b"),
    ):
        with pytest.raises(NotForVisitors):
            ask()


def test_uploads_have_caps(become, monkeypatch):
    with pytest.raises(NotForVisitors, match="10 MB"):
        upload("large.txt", bytes(visitors.UPLOAD_BYTES + 1))
    with pytest.raises(NotForVisitors):
        load(upload("elmo.hdf5", b"x"), silent)
    assert load(upload("v.vec", b"2 2\na 1 0\nb 0 1\n"), silent).read("a").states.shape[-1] == 2
    monkeypatch.setattr(visitors, "UNPACKED_BYTES", 10_000)
    with pytest.raises(lab.LabError, match="larger than the limit"):
        preview(upload("swells.csv.gz", gzip.compress(100 * ROWS.encode())))
    monkeypatch.setattr(visitors, "KEPT_BYTES", 1000)
    with pytest.raises(NotForVisitors, match="fill the"):
        upload("more.txt", bytes(1000))
    monkeypatch.setattr(visitors, "UPLOADS", 3)
    with pytest.raises(NotForVisitors, match="3 uploads"):
        upload("fourth.txt", b"x")


def test_visitors_take_turns_to_train(become):
    def give_up(doing, share):
        assert "waiting for your turn" in doing
        raise Stopped

    with visiting.training_turn():
        become("bob")
        with pytest.raises(Stopped), visiting.training_turn(give_up):
            pass
        view = widgets.Pretraining(steps=2, runner=InlineRunner())
        with pytest.raises(NotForVisitors, match="try again in a minute"):
            view.start()
    view.resume()
    assert view.data["run"]["state"] == "finished"


def test_training_has_caps(become, monkeypatch):
    with pytest.raises(NotForVisitors, match="only the size"):
        widgets.Pretraining(size="base", runner=InlineRunner()).start()
    monkeypatch.setattr(visitors, "TRAINING_SECONDS", -1)
    (view := widgets.Pretraining(runner=InlineRunner())).start()
    assert "is over" in view.data["run"]["failure"] and view.data["run"]["state"] == "stopped"
    assert Path(Registry().choices()[-1][0]).name == view.settings["run"]  # it has a checkpoint
    for kind in (widgets.Transfer, widgets.Schedules):
        with pytest.raises(NotForVisitors, match="is over"):
            kind("bert-mini", runner=InlineRunner())
    monkeypatch.setattr(visitors, "TRAINED_PARAMETERS", 1000)
    for kind in (widgets.Transfer, widgets.Schedules):
        with pytest.raises(NotForVisitors, match="only small models"):
            kind("bert-mini", runner=InlineRunner())
