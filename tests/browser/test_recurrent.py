import csv
import shutil

import numpy as np
import pytest
import torch
from playwright.sync_api import expect

import lab
from lab.analysis.lexicon import lexicon
from lab.analysis.lstm_gates import lstm_gates
from lab.data.gallery import gallery_entry
from lab.models.scalar_mix import ScalarMix
from lab.tasks.both_ways import expectations
from lab.weights.saved import runs_folder
from tests.hosts import saved, settle
from tests.lab.pretraining.small import pretrain

TEXT = "They play <b> loudly."


def press(view, name):
    view.get_by_role("button", name=name, exact=True).first.click()
    settle(view)


def mixed(weights, layers):
    mix = ScalarMix(len(weights)).requires_grad_(False)
    mix.scores.copy_(torch.tensor(weights))
    vectors = mix(torch.tensor(layers)).numpy()
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_each_screen_shows_the_models_numbers_also_in_a_saved_page(open_app, page, tmp_path):
    view, model = open_app("recurrent"), lab.load("elmo-mini")
    view.get_by_label("Sentence", exact=True).fill(TEXT)
    view.get_by_label("Sentence", exact=True).press("Enter")
    settle(view).get_by_label("LSTM", exact=True).select_option(label="layer 2, backward")
    expect(view.locator(".one h2")).to_contain_text("layer 2, backward")
    cell = int(view.locator(".one h2").text_content().split()[1])
    drawn = view.locator(".unit .forget").evaluate_all("all => all.map(g => +g.dataset.value)")
    assert drawn == pytest.approx(lstm_gates(model, TEXT)[3].forget[:, cell], abs=1e-4)

    page.goto(saved(view, "Interactive page (HTML)").rename(tmp_path / "saved.html").as_uri())
    press(settle(view), "LSTM against RNN")
    press(view, "They")
    expect(view.locator(".curve circle")).to_have_count(3 * 7)
    press(view, "Two directions")
    press(view, "play")
    for way, found in zip(("forward", "backward"), expectations(model, TEXT)[1], strict=True):
        expect(view.locator(f".lab-panel.{way} .lab-aside")).to_contain_text(f"{found.rank:,} of")
    press(view, "Characters")
    expect(view.locator(".near .name").first).to_contain_text("beautiful")

    press(view, "Layer mix")
    expect(view.locator(".uses p")).to_have_text(TEXT)
    view.get_by_label("Weight of layer 0").fill("-1.5")
    view.get_by_label("Weight of layer 2").fill("0.5")
    weights, words = [-1.5, 0, 0.5], lexicon(model)
    centre = words.centre[:, None]
    own = mixed(weights, model.read(TEXT).vector("play")[:, None] - centre)[0]
    cosines = dict(zip(words.words, mixed(weights, words.vectors - centre) @ own, strict=True))
    with saved(view, "Numbers (CSV)").open(encoding="utf-8-sig") as file:
        rows = [(row["from"], row["to"], float(row["cosine"])) for row in csv.DictReader(file)]
    near = {to: cosine for source, to, cosine in rows if source == TEXT}
    assert near == pytest.approx({word: cosines[word] for word in near}, abs=2e-3)
    every = gallery_entry("play").uses
    uses = [[u for u in every if u.sense == sense][:12] for sense in ("theatre", "music")]
    a, b = (np.stack([model.read(u.text).vector("play") for u in each], axis=1) for each in uses)
    between = (mixed(weights, a - centre) @ mixed(weights, b - centre).T).mean()
    assert ("theatre", "music", pytest.approx(between, abs=2e-3)) in rows

    length = view.locator(".result > b").text_content()
    view.get_by_label("γ").fill("2")
    expect(view.locator(".result > b")).not_to_have_text(length)
    expect(view.locator(".near .name")).to_have_text(list(near))


def test_the_mix_says_what_each_layer_alone_shows_and_its_picture_keeps_its_key(open_app):
    view = open_app("recurrent", tab="mix")
    view.get_by_role("button", name="alone").first.click()
    expect(view.locator(".right")).to_have_text("19%")
    expect(view.locator(".senses p")).to_contain_text("chance is 19%")
    view.get_by_role("button", name="alone").nth(1).click()
    alone = view.locator(".right").text_content()
    assert 29 < int(alone[:-1]) < 75
    expect(view.locator(".lab-notice")).to_contain_text(f"{alone}: the senses part only in some")

    dots = view.locator(".sense").count() + view.get_by_role("slider").count()
    assert saved(view, "Picture (SVG)").read_text().count("<circle") == dots


def test_a_saved_run_is_in_the_menu_before_it_is_touched(open_app):
    pretrain("ulmfit", out=(folder := runs_folder() / "in-the-menu"))
    try:
        menu = open_app("recurrent").get_by_label("Model", exact=True)
        expect(menu).to_contain_text("in-the-menu", timeout=90_000)
    finally:
        shutil.rmtree(folder)
