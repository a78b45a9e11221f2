"""The Attention view against bertviz's head view, on BERT-base.

`attention_bytes`: everything that the kernel sends the browser from entering a text of 128 tokens
until the picture is drawn, against the data in bertviz's page. Ours holds only thumbnails.
`attention_bytes_all`: the same, and also the answer that opening each head brings, at full size.
`attention_draw`: from a text of 64 tokens and a loaded model to the painted picture. Both sides
read the text, pack the numbers and draw them. bertviz's libraries are local, and its page is read
from a file, which spares it the trip through the kernel that ours makes. But it is a new page each
time, with a line for every weight of a layer, where ours is open and draws thumbnails and one head.
"""

import statistics
import tempfile
import time
from itertools import product
from pathlib import Path

from tests import hosts
from widgets.frame.registry import BERT

NAMES = ["attention_bytes", "attention_bytes_all", "attention_draw"]
ROUNDS = 5

_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_ENTER = """(box, text) => new Promise((done) => {
  const view = box.closest(".lab-view");
  new MutationObserver(() => view.dataset.labState === "ready" && done())
    .observe(view, { attributeFilter: ["data-lab-state"] });
  box.value = text;
  box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
})"""


def text_of(tokenizer, tokens, start):
    """Each `start` gives another text, so that no side can answer from memory."""
    lines = (hosts.ROOT / "lab/data/builtin/everyday.txt").read_text().splitlines()
    words = [word for word in " ".join(lines).split() if len(tokenizer.tokenize(word)) == 1]
    return " ".join(words[start : start + tokens - 2])


def bertviz_html(model, tokenizer, text):
    import torch
    from bertviz import head_view

    inputs = tokenizer(text, return_tensors="pt")
    with torch.inference_mode():
        attention = model(**inputs, output_attentions=True).attentions
    return head_view(attention, inputs.tokens(), html_action="return").data


def time_bertviz(browser, model, tokenizer, text, lines):
    from widgets.attention.bertviz_pages import offline

    with tempfile.TemporaryDirectory() as folder, hosts.offline_page(browser) as page:
        file = Path(folder, "bertviz.html")
        start = time.perf_counter()
        file.write_text(offline(bertviz_html(model, tokenizer, text)), encoding="utf-8")
        page.goto(file.as_uri())
        page.evaluate(_PAINTED)
        seconds = time.perf_counter() - start
        assert page.evaluate("document.querySelectorAll('line').length") == lines
        return seconds


def time_ours(view, text, tokens):
    box = view.get_by_label(
        "Sentence", exact=True
    ).element_handle()  # found before the clock starts
    start = time.perf_counter()
    box.evaluate(_ENTER, text)
    view.page.evaluate(_PAINTED)
    seconds = time.perf_counter() - start
    assert hosts.settle(view).locator(".heads-tab .word").count() == tokens
    return seconds


def open_every_head(view, layers, heads):
    cells = view.locator(".heads-tab .grid button")  # each row ends with its mean and its rollout
    for layer, head in product(range(layers), range(heads)):
        cells.nth(layer * (heads + 2) + head).evaluate("(cell) => cell.click()")
        view.page.wait_for_function("document.querySelector('[data-lab-state=ready]')")


def measure(toy=False):
    from transformers import AutoModel, AutoTokenizer

    name, drawn, sent = (hosts.TINY, 8, 320) if toy else (BERT, 64, 128)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModel.from_pretrained(name, attn_implementation="eager")
    layers, heads = model.config.num_hidden_layers, model.config.num_attention_heads
    received, ours, theirs = [], [], []

    def count(frame):
        received.append(len(frame.encode() if isinstance(frame, str) else frame))

    with (
        hosts.apps_server() as home,
        hosts.chromium() as browser,
        hosts.offline_page(browser) as page,
    ):
        page.on("websocket", lambda socket: socket.on("framereceived", count))
        page.goto(hosts.app_address(home, "attention", model=name, text="Warm up."))
        view = hosts.settle(page.locator(".lab-view"))
        bertviz_html(model, tokenizer, "Warm up.")
        for start in range(1 if toy else ROUNDS):
            text = text_of(tokenizer, drawn, start)
            ours.append(time_ours(view, text, drawn))
            theirs.append(time_bertviz(browser, model, tokenizer, text, heads * drawn**2))
        received.clear()
        text = text_of(tokenizer, sent, 0)
        time_ours(view, text, sent)
        our_bytes = sum(received)
        open_every_head(view, layers, heads)
        all_our_bytes = sum(received)
    their_code = len(bertviz_html(model, tokenizer, ""))
    their_bytes = len(bertviz_html(model, tokenizer, text)) - their_code

    def result(ours, baseline, unit):
        return {"ratio": baseline / ours, "ours": ours, "baseline": baseline, "unit": unit}

    return {
        "attention_bytes": result(our_bytes, their_bytes, "bytes"),
        "attention_bytes_all": result(all_our_bytes, their_bytes, "bytes"),
        "attention_draw": result(statistics.median(ours), statistics.median(theirs), "s"),
    }
