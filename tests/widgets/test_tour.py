import shutil
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lab
import widgets
from apps.catalogue import APPS
from apps.cli import main
from widgets.frame import tour_library
from widgets.frame.runners import InlineRunner, ManualRunner
from widgets.frame.tour_file import VIEWS, Stop, TourError, read_tour, settings_of
from widgets.frame.touring import add_to_tour, own_tours, stop_at
from widgets.tour.stops import open_stop

STORED = Path(__file__).parents[1] / "fixtures" / "tour-1.toml"
START = 'format = 1\n\n[[stop]]\nview = "masking"\n\n# the second\n[[stop]]\n'


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setattr(tour_library, "kept_folder", lambda name: tmp_path / name)


def test_a_tour_of_format_1_opens_whole():
    tour = read_tour(STORED)
    assert tour.title == "Fans & <b>layers</b>"
    assert [stop.view for stop in tour.stops] == ["recurrent", "evidence", "polysemy"]
    for stop in tour.stops:
        assert open_stop(stop, ManualRunner()).settings.items() >= stop.settings.items()


def test_the_shipped_tours_visit_every_app():
    stops = [stop for file in tour_library.tours().values() for stop in read_tour(file).stops]
    assert len(tour_library.tours()) == 2 and {stop.view for stop in stops} == set(APPS) == set(
        VIEWS
    )


@pytest.mark.parametrize("view", VIEWS)
def test_no_setting_has_the_name_of_a_stops_own_keys(view):
    assert not {"view", "caption"} & {each.name for each in fields(settings_of(view))}


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ('title = "x"\n', 1, "format = 1"),
        ('title = "x"\nformat = 2\n', 2, "upgrade"),
        ('format = 1\n\ntitel = "x"\n', 3, "has no “titel”"),
        ('format = 1\n[stop]\nview = "masking"\n', 2, "two pairs of brackets"),
        (START + 'caption = "x"\n', 7, "names no view"),
        (START + 'caption = "x"\nview = "polysemi"\n', 9, "no view “polysemi”"),
        (START + 'view = "polysemy"\nword = fan\n', 9, "straight quotes"),
        (START + 'view = "polysemy"\ncaption = “fan”\n', 9, "straight quotes"),
        (START + 'view = "polysemy"\ncaption = """never\nclosed\n', 9, "Unterminated"),
        (START + 'view = "polysemy"\nwrod = "fan"\n', 9, "no setting “wrod”: write word,"),
        (START + 'view = "polysemy"\ncaptoin = "x"\n', 9, "write caption,"),
        (START + 'view = "polysemy"\ncaption = "x\nword = "fan"\n', 9, "no closing quote"),
        (START + "view = 'polysemy'\ncaption = 'x\nword = 'fan'\n", 9, "no closing quote"),
        (START + 'view = "polysemy"\ntyped = [\n"a",\n3,\n]\n', 9, "must be a text"),
        (START + 'caption = """\nlayer = 1\n"""\nview = "polysemy"\nlayer = -1', 12, "from 0"),
        (START + 'view = "evidence"\nclaim = "absent"\n', 9, "no claim"),
        (START + f'view = "evidence"\ncaption = "{"x" * 201}"\n', 9, "201 characters"),
        (START + f'view = "polysemy"\nlayer = {"9" * 5000}\n', 9, "too large"),
    ],
    ids=lambda value: str(value)[-24:],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_a_mistake_names_its_line(tmp_path, text, line, problem, line_end):
    (file := tmp_path / "mine.toml").write_bytes(text.replace("\n", line_end).encode())
    with pytest.raises(TourError, match=f"^mine.toml, line {line}: .*{problem}"):
        widgets.Tour(file)


def test_a_file_is_read_as_an_editor_saved_it(tmp_path):
    text, file = 'format = 1\ntitle = "Café"\n', tmp_path / "mine.toml"
    for encoding in ("utf-8-sig", "utf-16"):
        file.write_text(text, encoding)
        assert read_tour(file).title == "Café"
    file.write_text(text, "cp1252")
    with pytest.raises(TourError, match="line 2: This is not UTF-8"):
        read_tour(file)


@settings(max_examples=40)
@given(st.lists(st.text(max_size=20) | st.sampled_from(["\x1b", "\\e", "\\\x1b", '"""', "\x7f"])))
def test_any_typed_text_comes_back_from_a_tour(tmp_path_factory, typed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tour_library, "kept_folder", tmp_path_factory.mktemp("tours").joinpath)
        stop = Stop("polysemy", "A “caption”", {"typed": typed, "centre": False})
        assert read_tour(tour_library.add_stop("mine", stop)[0]).stops == (stop,)


@pytest.mark.parametrize("name", APPS)
def test_a_view_comes_back_as_it_was_added(name):
    view = APPS[name].view(runner=ManualRunner())
    changes = {"polysemy": {"selected": "", "model": "bert-mini"}, "attention": {"off": []}}
    changes["prompting"] = {"model": "gpt-mini", "compare": "HuggingFaceTB/SmolLM2-135M"}
    view.update(**changes.get(name, {}))
    file, _ = tour_library.add_stop("mine", stop_at(view, view.settings, ""))
    assert open_stop(read_tour(file).stops[0], ManualRunner()).settings == view.settings
    assert file.stat().st_size < 250


def test_adding_keeps_the_users_own_edits_and_stops_at_their_mistakes():
    view = widgets.Evidence(tab="costs", runner=InlineRunner())
    tour_library.own_folder().mkdir()
    file = Path(shutil.copy(STORED, tour_library.own_folder() / "mine.toml"))
    title = read_tour(file).title
    assert add_to_tour(view, {"tour": title, "caption": "Dear"})["stop"] == 4
    assert file.read_text().startswith(STORED.read_text()) and own_tours() == [title]
    assert read_tour(file).stops[-1] == Stop("evidence", "Dear", {"tab": "costs"})

    file.write_text(edited := file.read_text().replace("layer = 2", "layer = two"))
    with pytest.raises(TourError, match="line 21"):
        add_to_tour(view, {"tour": "mine", "caption": ""})
    assert file.read_text() == edited
    with pytest.raises(TourError, match="name is empty"):
        add_to_tour(view, {"tour": " ", "caption": ""})


def test_any_name_is_a_title_with_a_file_of_its_own():
    names = {
        "Week 3: BERT": "Week 3 BERT",
        "Week 3, BERT?": "Week 3 BERT 2",
        "../mine": "mine",
        "Con": "Con 2",
        "😀\x1b": "tour",
    }
    for stops in (1, 2):
        for name, stem in names.items():
            file = tour_library.own_folder() / f"{stem}.toml"
            assert tour_library.add_stop(name, Stop("evidence", "", {})) == (file, stops)
            assert read_tour(file).title == name and tour_library.find_tour(name) == file
    assert sorted(own_tours()) == sorted(names)


def test_tours_with_one_title_are_told_apart_by_their_files():
    tour_library.own_folder().mkdir()
    for stem in ("one", "two"):
        shutil.copy(STORED, tour_library.own_folder() / f"{stem}.toml")
    assert sorted(own_tours()) == ["one", "two"]
    with pytest.raises(TourError, match="give one of one, two"):
        tour_library.add_stop(read_tour(STORED).title, Stop("evidence", "", {}))


@pytest.mark.parametrize("name", ["representations", "pretrained  Language representations "])
def test_adding_to_a_shipped_tour_copies_it(name):
    shipped = read_tour(tour_library.find_tour("representations"))
    file, count = tour_library.add_stop(name, Stop("evidence", "", {}))
    assert (
        file == tour_library.find_tour("representations")
        and file.parent == tour_library.own_folder()
    )
    assert count == len(shipped.stops) + 1 and len(tour_library.tours()) == 2


def test_data_that_is_only_in_memory_is_refused():
    view = widgets.Transfer(data=[{"text": "a", "label": "b"}], runner=ManualRunner())
    with pytest.raises(lab.LabError, match="cannot hold list 1"):
        add_to_tour(view, {"tour": "mine", "caption": ""})


def test_an_export_names_the_stop_that_failed(tmp_path, capsys):
    (file := tmp_path / "mine.toml").write_text(
        'format = 1\n[[stop]]\nview = "evidence"\n[[stop]]\nview = "vectors"\nmodel = "no such"\n'
    )
    assert main(["export", str(file), "--out", str(out := tmp_path / "page.html")]) == 1
    assert "Stop 2: There is no model" in capsys.readouterr().err and not out.exists()
    assert main(["export", "absent", "--out", str(out)]) == 1
    assert "no app or tour “absent”" in capsys.readouterr().err
