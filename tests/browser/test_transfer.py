import openpyxl
import pytest
from playwright.sync_api import expect

from tests.hosts import saved, settle

MOODS = [("A wonderful", "<b>yes"), ("A dreadful", "no")]


def press(view, name):
    view.get_by_role("button", name=name).filter(visible=True).first.click()


def upload(view, opener, file):
    press(view, opener)
    press(view, "Upload")
    view.locator("dialog[open]").get_by_label("File to upload").set_input_files(file)
    press(view, "Use this")
    settle(view)


def test_from_a_spreadsheet_to_predictions_with_no_code(open_app, page, tmp_path):
    rows = [f"{mood} film number {n},{label}" for n in range(15) for mood, label in MOODS]
    (tmp_path / "known.csv").write_text("\n".join(["text,label", *rows]))
    (tmp_path / "new.csv").write_text("text\n=A wonderful film\nA dreadful film\n")
    view = open_app("transfer", model="word2vec-mini", seeds=1, tab="file")
    upload(view, "Labelled rows", tmp_path / "known.csv")
    upload(view, "Predict:", tmp_path / "new.csv")
    with page.expect_download() as download:
        press(view, "Download Excel")
    download.value.save_as(tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [row[:2] for row in sheet.values][1:] == [
        ("=A wonderful film", "<b>yes"),
        ("A dreadful film", "no"),
    ]
    assert sheet["A2"].data_type == "s"

    press(view, "Try it")
    view.get_by_label("Text", exact=True).fill("A wonderful day")
    view.get_by_label("Text", exact=True).press("Enter")
    expect(settle(view).locator(".tuned .verdict > p")).to_have_text("<b>yes")

    page.goto(saved(view, "Interactive page (HTML)").rename(tmp_path / "saved.html").as_uri())
    press(settle(view), "Mistakes")
    cell = view.locator(".matrix .hit").first
    cell.click()
    expect(view.locator(".listed .given")).to_have_count(int(cell.text_content()))
    for screen, part, count in [
        ("Inside", ".map svg", 2),
        ("Three ways", ".forms .tokens", 5),
        ("Race", ".curves .lab-line", 4),
        ("What changed", ".layer-table button.measures", 1),
    ]:
        press(view, screen)
        expect(view.locator(part)).to_have_count(count)


def test_the_preview_has_a_menu_for_the_encoding_and_for_each_doubt(open_app, tmp_path):
    rows = "text;label\nFilm çok yavaştı ama beğendim;red blue\nHiç hoş değildi;blue red\n"
    (tmp_path / "mine.csv").write_text(rows, "cp1254")
    view = open_app("transfer", model="word2vec-mini", seeds=1, tab="file")
    press(view, "Labelled rows")
    press(view, "Upload")
    box = view.locator("dialog[open]")
    box.get_by_label("File to upload").set_input_files(tmp_path / "mine.csv")
    expect(box.get_by_role("alert")).to_contain_text("several labels", timeout=60_000)
    box.get_by_label("Task").select_option("classification")
    expect(box.get_by_label("Encoding")).to_have_value("cp1254")
    expect(box.locator("table")).to_contain_text("yavaştı")
    box.get_by_label("Encoding").select_option("utf-32")
    press(box, "Undo that choice")
    box.get_by_label("Encoding").select_option("cp1252")
    expect(box.locator("table")).to_contain_text("yavaþtý")


@pytest.mark.slow
def test_a_lecturer_opens_the_model_up_and_keeps_it(open_app, page):
    view = open_app("transfer", model="bert-mini", labels=20, seeds=1, tab="mistakes").first
    expect(view.locator(".listed tr").nth(10).locator(".word").first).to_be_visible(timeout=60_000)
    row = view.locator(".listed .shaded").first
    old = row.text_content()
    row.locator(".word").first.click()
    page.keyboard.type("<i>Where")
    page.keyboard.press("Enter")
    expect(settle(view).locator(".tuned .earlier .shaded")).to_have_text(old)
    expect(view.locator(".tuned .verdict > .text")).to_contain_text("<i>Where")

    press(view, "What changed")
    expect(settle(view).locator(".heads button")).to_have_count(144)
    expect(view.locator(".lab-source")).to_contain_text("Recorded by")
    press(view, "Fine-tuned")
    press(view, "layer 1")
    expect(view.locator(".map h2").first).to_have_text("Before, layer 1")
    view.get_by_role("button", name="Head 2-1").click()
    beside = view.locator(".beside .lab-view")
    expect(beside).to_contain_text("fine-tuned bert-mini · Head 2-1", timeout=60_000)
    press(beside, "What changed")
    expect(beside).to_have_count(0)

    press(view, "Race")
    press(view, "Keep model")
    view.get_by_label("Name", exact=True).fill("kept-in-a-browser")
    page.keyboard.press("Enter")
    expect(view.locator("dialog[open] code")).to_contain_text("kept-in-a-browser", timeout=60_000)
    press(view, "Close")
    menu = view.get_by_label("Model", exact=True)
    menu.hover()
    menu.select_option(label="kept-in-a-browser")
    expect(settle(view).get_by_role("button", name="As loaded")).to_be_visible()
    expect(view.locator(".layers h2")).to_have_text("How far it moved from bert-mini")
