"""The Syntax tab's data. `python -m widgets.attention.treebank` scores BERT-base on all of
ud-ewt's dev and test sentences, prints the table of docs/attention.md, and records what the tab
opens with."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lab.analysis.head_syntax import syntax_heads
from lab.progress import Progress, progress_bar
from widgets.frame.packing import from_gzipped_json, to_gzipped_json
from widgets.frame.registry import BERT, load

if TYPE_CHECKING:
    from lab.model import Model

RECORD = Path(__file__).with_name("treebank.json.gz")
FORMAT_VERSION = 1

# Clark et al. 2019, for BERT-base on the Penn Treebank, under Universal Dependencies' names:
# their name, layer and head counted from 0, accuracy, and the best fixed offset's accuracy.
PUBLISHED = {
    "det": ("det", 7, 10, 0.943, 0.517),
    "obj": ("dobj", 7, 9, 0.868, 0.400),
    "nsubj": ("nsubj", 7, 1, 0.585, 0.455),
    "compound:prt": ("prt", 5, 6, 0.991, 0.914),
}


def measure(
    model: "Model", source: Any, sentences: int | None, progress: Progress
) -> dict[str, Any]:
    found = asdict(syntax_heads(model, source, sentences=sentences, progress=progress))
    found["findings"] = list(found["findings"].values())
    for finding in found["findings"]:
        finding["accuracies"] = finding["accuracies"][int(finding["reverse"])]
        if model.name == BERT and finding["relation"] in PUBLISHED:
            names = ("name", "layer", "head", "accuracy", "offset_accuracy")
            finding["published"] = dict(zip(names, PUBLISHED[finding["relation"]], strict=True))
    return found


@cache
def recorded() -> dict[str, Any]:
    stored: dict[str, Any] = from_gzipped_json(RECORD.read_bytes())
    return stored


def table(found: dict[str, Any]) -> str:
    def head(of: dict[str, Any]) -> str:
        return f"{of['layer'] + 1}-{of['head'] + 1} | {of['accuracy']:.1%}"

    lines = [
        f"Chosen on {found['chosen_on']}; reported on {found['reported_on']}.\n",
        "| Relation | Words | Head | Accuracy | Best offset | Published head | Accuracy | Offset |",
        "|---|---|---|---|---|---|---|---|",
    ]
    for ours in found["findings"]:
        if theirs := ours.get("published"):
            lines.append(
                f"| {ours['relation']} | {ours['count']:,} | {head(ours)} "
                f"| {ours['offset_accuracy']:.1%} ({ours['offset']:+}) "
                f"| {head(theirs)} | {theirs['offset_accuracy']:.1%} |"
            )
    return "\n".join(lines)


if __name__ == "__main__":
    with progress_bar() as bar:
        result = measure(load(BERT, bar), "ud-ewt", None, bar)
    content = {"version": FORMAT_VERSION, "model": BERT, "recorded": True, **result}
    RECORD.write_bytes(to_gzipped_json(content))
    print(table(result))
