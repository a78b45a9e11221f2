"""Does further pretraining on a task's text help? `python -m tests.benchmarks.domain_recipe`.

It runs the recipe's commands on one thread, and writes them and their result into
docs/comparing.md. The recipe was chosen on 15% of TREC's training split, which neither the language
model nor the classifier read meanwhile. Try any change there first, and not on the test split.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile

import torch

import lab
from lab.data.corpus import open_corpus
from lab.data.rows import text_key
from lab.devices import describe_hardware
from lab.experiments.comparison_result import Arm, Comparison
from lab.experiments.intervals import Interval
from tests.benchmarks.training import public_text
from tests.hosts import ROOT

PAGE = ROOT / "docs" / "comparing.md"
BETWEEN_MARKERS = re.compile(r"(?<=<!-- recipe -->\n).*(?=<!-- end of recipe -->)", re.DOTALL)
RECIPE = """\
transfer-lab pretrain bert --from bert-mini --corpus trec::train --steps 800 --out adapted \\
  --set batch=32 length=24 rate=0.001 mask_rate=0.25 next_sentence=false
transfer-lab compare bert-mini adapted --data trec --labels 100 --seeds 20 --set steps=50 batch=16
"""


def commands():
    return [shlex.split(line)[1:] for line in RECIPE.replace("\\\n", "").splitlines()]


def run(words, folder):
    env = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}
    call = [sys.executable, "-m", "apps", *words, "--device", "cpu"]
    return subprocess.run(call, cwd=folder, env=env, stdout=subprocess.PIPE, check=True).stdout


def comparison_from(stored):
    def arm(own):
        paired = {key: own[key] and Interval(**own[key]) for key in ("difference", "over_baseline")}
        return Arm(**own | paired)

    return Comparison(**stored | {"arms": list(map(arm, stored["arms"]))})


def unread_test_rows():
    """TREC's splits share a few questions, which must not be among those that are scored."""
    read = {text_key(" ".join(each)) for each in open_corpus("trec::train").documents()}
    return sum(text_key(row.text) not in read for row in lab.read_examples("trec::test"))


def section(found, seconds):
    headings, *rows = found.table()
    table = [f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows)]
    cost = (
        f"`python -m {__spec__.name}` recorded this. Both commands together took "
        f"{seconds / 60:.1f} minutes of processor time, with one thread, on "
        f"{describe_hardware(torch.device('cpu'))}."
    )
    parts = [f"```bash\n{RECIPE}```", found.caption, "\n".join(table), found.conclusion, cost]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    public_text("trec")
    unread, (pretrain, compare) = unread_test_rows(), commands()
    with tempfile.TemporaryDirectory() as folder:
        run(pretrain, folder)
        print(printed := run([*compare, "--json"], folder).decode())
    found, spent = comparison_from(json.loads(printed)), os.times()
    assert found.rows["test"] == unread
    written = section(found, spent.children_user + spent.children_system)
    PAGE.write_text(BETWEEN_MARKERS.sub(lambda _: written, PAGE.read_text("utf-8")), "utf-8")
    print(written)
