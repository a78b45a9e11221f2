"""What `export` writes, and what it leaves alone."""

import io
import json
import re

import openpyxl
import pytest

import lab
import widgets
from apps.cli import main
from lab.progress import silent
from widgets.frame.runners import InlineRunner, ManualRunner


def stored_in(file):
    return json.loads(re.search(r'id="lab-stored">(.*?)</script>', file.read_text("utf-8"))[1])


def test_only_our_own_earlier_page_is_replaced(tmp_path, capsys):
    (mine := tmp_path / "notes.html").write_text("<title>My notes</title>")
    for file, cause in [(mine, "choose a new name"), (tmp_path / "head.gif", "must end in .svg")]:
        assert main(["export", "evidence", "--out", str(file)]) == 1
        assert cause in capsys.readouterr().err
        with pytest.raises(lab.LabError, match=cause):
            widgets.Evidence(runner=InlineRunner()).export(file)
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "<title>My notes</title>"

    for tab in ("claims", "costs"):
        out = tmp_path / "page.HTML"
        assert main(["export", "evidence", "--out", str(out), "--set", f"tab={tab}"]) == 0
    assert stored_in(out)["traits"]["settings"]["tab"] == "costs"


@pytest.fixture
def sheets(tmp_path):
    (folder := tmp_path / "private folder").mkdir()
    rows = [f"What a long {kind} remark number {n} is,{kind}" for n in range(12) for kind in "ab"]
    (folder / "rows.csv").write_text("\n".join(["text,label", *rows]))
    (folder / "new.csv").write_text("text,email\nOne more remark,someone@example.org\n")
    return folder


def test_a_saved_page_holds_no_folder_and_no_table_that_it_does_not_show(sheets, tmp_path):
    view = widgets.Transfer("word2vec-mini", sheets / "rows.csv", seeds=1, runner=InlineRunner())
    for tab in ("mistakes", "file"):
        view.update(file=str(sheets / "new.csv"), tab=tab)
        view.export(file := tmp_path / "page.html")
        page = file.read_text("utf-8")
        assert "private folder" not in page and ("example.org" in page) == (tab == "file")
        assert stored_in(file)["traits"]["settings"]["data"] == "rows.csv"
    assert view.settings["data"] == str(sheets / "rows.csv")


def test_predictions_are_not_given_under_settings_that_did_not_make_them(sheets):
    runner = ManualRunner(interactive=True)
    view = widgets.Transfer("word2vec-mini", sheets / "rows.csv", seeds=1, runner=runner)
    runner.run()
    question = {"way": "tuned", "ending": "csv"}, silent
    assert b"remark" in view._predictions(*question) and not view.status["stale"]
    view.update(data="demo-sentiment")
    assert view.status["stale"]
    with pytest.raises(lab.LabError, match="not ready"):
        view._predictions(*question)


def test_settings_hold_no_layer_or_head_that_the_model_lacks(tiny):
    polysemy = widgets.Polysemy(tiny, runner=InlineRunner())
    attention = widgets.Attention(tiny, runner=InlineRunner())
    for view in (polysemy, attention):
        view.update(layer=8)
        assert view.settings["layer"] == 2
    assert (attention.settings["head"], attention.settings["other_head"]) == (2, 1)
    polysemy.update(model="bert-mini")
    assert polysemy.settings["layer"] == 4  # as near to the layer asked for as this model goes


def test_rows_to_predict_are_previewed_by_the_learned_column_and_numbers_stay_numbers(tmp_path):
    rows = [f"A very long headline that is number {n} of all,Story {n},{n % 2}" for n in range(24)]
    (tmp_path / "old.csv").write_text("\n".join(["Headline,Story,label", *rows]))
    (new := tmp_path / "new.csv").write_text(f"Headline,Story\n{rows[0][:-2]}\n")
    source = f"{tmp_path / 'old.csv'}::text=Story"
    view = widgets.Transfer("word2vec-mini", source, seeds=1, runner=InlineRunner())
    found = view._preview({"source": str(new), "choices": {}, "kind": "unlabelled"}, silent)
    assert found["chosen"]["text"] == "Story"
    view.update(file=found["source"])
    book = view._predictions({"way": "tuned", "ending": "xlsx"}, silent)
    assert openpyxl.load_workbook(io.BytesIO(book)).active["C2"].value in (0, 1)
