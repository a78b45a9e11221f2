"""The Attention view against bertviz's head view, on BERT-base.

`attention_bytes`: everything that the kernel sends the browser from entering a text of 128 tokens
until the picture is drawn, against the data in bertviz's page.
`attention_draw`: from a text of 64 tokens and a loaded model to the painted picture. Both sides
read the text, pack the numbers and draw them. bertviz's libraries are local, and its page is read
from a file, which spares it the trip through the kernel that ours makes.
"""

import statistics
import tempfile
import time
from pathlib import Path

from tests import hosts
from widgets.frame.registry import BERT

NAMES = ["attention_bytes", "attention_draw"]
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


def time_bertviz(browser, model, tokenizer, text):
    from widgets.attention.bertviz_pages import offline

    with tempfile.TemporaryDirectory() as folder, hosts.offline_page(browser) as page:
        file = Path(folder, "bertviz.html")
        start = time.perf_counter()
        file.write_text(offline(bertviz_html(model, tokenizer, text)), encoding="utf-8")
        page.goto(file.as_uri())
        page.evaluate(_PAINTED)
        seconds = time.perf_counter() - start
        assert page.evaluate("document.querySelectorAll('line').length") == 12 * 64 * 64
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


def measure():
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(BERT)
    model = AutoModel.from_pretrained(BERT, attn_implementation="eager")
    received, ours, theirs = [], [], []

    def count(frame):
        received.append(len(frame.encode() if isinstance(frame, str) else frame))

    with (
        hosts.apps_server() as home,
        hosts.chromium() as browser,
        hosts.offline_page(browser) as page,
    ):
        page.on("websocket", lambda socket: socket.on("framereceived", count))
        page.goto(hosts.app_address(home, "attention", text="Warm up."))
        view = hosts.settle(page.locator(".lab-view"))
        bertviz_html(model, tokenizer, "Warm up.")
        for start in range(ROUNDS):
            text = text_of(tokenizer, 64, start)
            ours.append(time_ours(view, text, 64))
            theirs.append(time_bertviz(browser, model, tokenizer, text))
        received.clear()
        text = text_of(tokenizer, 128, 0)
        time_ours(view, text, 128)
        our_bytes = sum(received)
    their_code = len(bertviz_html(model, tokenizer, ""))
    their_bytes = len(bertviz_html(model, tokenizer, text)) - their_code

    def result(ours, baseline, unit):
        return {"ratio": baseline / ours, "ours": ours, "baseline": baseline, "unit": unit}

    return {
        "attention_bytes": result(our_bytes, their_bytes, "bytes"),
        "attention_draw": result(statistics.median(ours), statistics.median(theirs), "s"),
    }
