from urllib.parse import unquote_plus

from playwright.sync_api import expect

from tests.hosts import settle


def test_a_messy_sheet_is_mended_in_the_preview(open_app, page, tmp_path):
    topics = ["Business"] * 12 + ["<b>Sport"] * 12 + ["Buisness", "?", "a::b", "a::b"]
    rows = [f"Head {n},The story of day {n},{topic}" for n, topic in enumerate(topics)]
    (tmp_path / "news.csv").write_text("\n".join(["Title,Body,Topic", *rows]))
    view = open_app("transfer", model="word2vec-mini", seeds=1, tab="file")
    view.get_by_role("button", name="Labelled rows").click()
    box = view.locator("dialog[open]")

    def control(name):
        return box.get_by_label(name, exact=True)

    box.get_by_role("button", name="Upload").click()
    control("File to upload").set_input_files(tmp_path / "news.csv")
    expect(control("Task")).to_have_value("classification", timeout=60_000)
    control("Column of the text").select_option("Title")
    control("Column joined with the text").select_option("Body")
    expect(box.locator("table")).to_contain_text("Head 0 The story of day 0")
    control("Merge them: Buisness into Business").click()
    control("Drop ?").press("Enter")
    expect(control("Undo the change of ?")).to_be_focused()
    for label, into in [("a::b", "Other"), ("Other", "<b>sport")]:
        control(f"Merge {label}").press("Enter")
        page.keyboard.type(f"{into}\n")
    expect(box.locator(".lab-balance span")).to_have_text(["<b>Sport", "Business"])
    expect(box).to_contain_text("27 rows")

    box.get_by_role("button", name="Use this").click()
    settle(view)
    page.wait_for_function("location.hash.includes('news.csv')")  # it follows after a pause
    assert (
        "news.csv::text=Title::join=Body::drop=?::merge=Buisness::into=Business"
        "::merge=a%3A%3Ab::into=<b>sport"
    ).lower() in unquote_plus(page.url).lower()
