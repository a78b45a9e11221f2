"""Write build/bench.json into docs/performance.md: `python -m tests.benchmarks.report`."""

import json
import re

from tests.hosts import ROOT

PAGE = ROOT / "docs" / "performance.md"
GOALS = {
    "first_picture": 4,
    "first_answer": None,
    "next_answer": None,
    "slowest_opening": 1,
    "visitor_memory": 2.5,
    "ten_editing": 1,
    "read_12": 1,
    "read_128": 1,
    "attention_bytes": 50,
    "attention_draw": 10,
    "generate": 1,
    "train_bert": 4,
    "train_gpt": 1.3,
    "train_ulmfit": 1.2,
    "train_elmo": 2,
    "train_word2vec_skip_gram": 1.3,
    "train_word2vec_cbow": 1.3,
    "watch_overhead": 0.9,
    "finetune": 1.5,
    "explain": None,
    "explain_readings": 1,
}


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratios(results):
    yield "| Name | Ours | Baseline | Unit | Ratio | Goal |\n|---|---|---|---|---|---|"
    for name, found in results.items():
        goal = GOALS[name] or ""
        missed = ", missed" if goal and found["ratio"] < goal else ""
        both = f"{number(found['ours'])} | {number(found['baseline'])}"
        yield f"| `{name}` | {both} | {found['unit']} | **{found['ratio']:.2f}** | {goal}{missed} |"


def training(results):
    yield "| Name | Share of the product rate | Peak MB | Held-out loss |\n|---|---|---|---|"
    formats = {"share_of_matmul": ".0%", "peak_mb": ",.0f", "held_out_loss": ".3f"}
    for name, found in results.items():
        if name.startswith("train_"):
            cells = (
                " / ".join(format(found[key][side], form) for side in ("ours", "baseline"))
                for key, form in formats.items()
            )
            yield f"| `{name}` | {' | '.join(cells)} |"


def finetuning(results):
    yield "| Name | Accuracy: ours | The baseline's |\n|---|---|---|"
    if scores := results.get("finetune", {}).get("accuracy"):
        yield f"| `finetune` | {scores['ours']:.1%} | {scores['baseline']:.1%} |"


def merged(old, new):
    """A benchmark that was not run keeps its row."""
    head, *rows = new
    by_name = {row.split("`")[1]: row for row in [*old.splitlines()[2:], *rows]}
    return "\n".join([head, *(by_name[name] for name in GOALS if name in by_name), ""])


if __name__ == "__main__":
    measured = json.loads((ROOT / "build" / "bench.json").read_text())
    results, page = {name: measured[name] for name in GOALS if name in measured}, PAGE.read_text()
    for table in (ratios, training, finetuning):
        old = re.search(rf"<!-- {table.__name__} -->\n((?:\|.*\n)*)", page)
        page = page[: old.start(1)] + merged(old[1], table(results)) + page[old.end(1) :]
    PAGE.write_text(page)
