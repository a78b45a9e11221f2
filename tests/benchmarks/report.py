"""Write build/bench.json into docs/performance.md: `python -m tests.benchmarks.report`.

It takes only a whole run, so that every row is from one machine at one time.
"""

import json
import re
import sys

from tests.benchmarks.run import TARGET
from tests.hosts import ROOT

PAGE = ROOT / "docs" / "performance.md"
GOALS = {
    "first_answer": 3,
    "next_answer": 1.5,
    "recorded_picture": 4,
    "live_bytes": 1,
    "visitor_memory": 2.5,
    "read_12": 1,
    "read_128": 1,
    "attention_bytes": 50,
    "attention_bytes_all": None,
    "attention_draw": 10,
    "generate": 1,
    "explain": None,
    "watch_overhead": 0.95,
    "train_bert_base": 1.5,
    "train_gpt_base": 1.3,
    "finetune_base": 1.3,
    "train_bert": 4,
    "train_gpt": 1.3,
    "finetune": 1.5,
    "train_ulmfit": 1.2,
    "train_elmo": 2,
    "train_word2vec_skip_gram": 1.3,
    "train_word2vec_cbow": 1.3,
}
# What a figure with no peer, or a ratio, gives besides: its key, and how to say it.
BESIDES = {
    "everything": "{} s until everything has followed",
    "alone": "{} s for one visitor",
    "seconds": "That is {} s",
    "whole": "{} readings until the index is whole",
}


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratios(results):
    yield "| Name | Ours | Baseline | Unit | Ratio | Goal |\n|---|---|---|---|---|---|"
    for name, goal in GOALS.items():
        found = results[name]
        missed = ", missed" if goal and found["ratio"] < goal else ""
        both = f"{number(found['ours'])} | {number(found['baseline'])} | {found['unit']}"
        yield f"| `{name}` | {both} | **{found['ratio']:.2f}** | {goal or ''}{missed} |"


def alone(results):
    yield "| Name | Ours | Besides |\n|---|---|---|"
    for name, found in results.items():
        besides = [say.format(number(found[key])) for key, say in BESIDES.items() if key in found]
        if besides or "ratio" not in found:
            yield f"| `{name}` | {number(found['ours'])} {found['unit']} | {'; '.join(besides)} |"


def training(results):
    yield "| Name | Precision | Share of the product rate | Peak MB | Held-out loss |"
    yield "|---|---|---|---|---|"
    formats = {"share_of_matmul": ".0%", "peak_mb": ",.0f", "held_out_loss": ".3f"}
    for name in (each for each in GOALS if each.startswith("train_")):
        cells = (_both(results[name][key], form) for key, form in formats.items())
        yield f"| `{name}` | {results[name]['precision']} | {' | '.join(cells)} |"


def finetuning(results):
    yield "| Name | Precision | Accuracy |\n|---|---|---|"
    for name in ("finetune_base", "finetune"):
        found = results[name]
        yield f"| `{name}` | {found['precision']} | {_both(found['accuracy'], '.1%')} |"


def _both(sides, form):
    return " / ".join(format(sides[side], form) for side in ("ours", "baseline"))


def written(page, run):
    for table in (ratios, alone, training, finetuning):
        old = re.search(rf"<!-- {table.__name__} -->\n((?:\|.*\n)*)", page)
        rows = "".join(f"{row}\n" for row in table(run["results"]))
        page = page[: old.start(1)] + rows + page[old.end(1) :]
    return re.sub(r"(?<=one run, on ).*?(?=, which)", run["machine"], page)


if __name__ == "__main__":
    run = json.loads(TARGET.read_text())
    if run["failed"] or not run["is_whole"]:
        sys.exit(f"{TARGET} is not of a whole run: run `make bench` to its end, with no names.")
    PAGE.write_text(written(PAGE.read_text(), run))
