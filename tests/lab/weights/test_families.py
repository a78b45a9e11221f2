import subprocess
import sys
from pathlib import Path

import pytest

import lab
from lab.models.backbone import Backbone
from lab.weights import runs, shipped
from lab.weights.networks import describe, families, family_of, is_of_a_family, rebuild

FIVE = ["word2vec", "elmo", "ulmfit", "gpt", "bert"]
RUN_1 = Path(__file__).parents[2] / "fixtures" / "run-1"
STORED = {
    RUN_1: "bert",
    shipped.TWINS / "rnn": "ulmfit",
    **{shipped.FOLDER / f"{name}-mini": name for name in FIVE},
}


def test_the_names_that_runs_store_never_change():
    assert [family.name for family in families()] == [*FIVE, "static", "adapter"]


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_run_of_format_1_opens_and_is_described_by_the_name_that_it_stores(folder):
    record = runs.read_record(folder)
    assert (record["format"], record["network"]["family"]) == (1, STORED[folder])
    assert describe(runs.load_run(folder))["family"] == STORED[folder]


@pytest.mark.parametrize("name", FIVE)
def test_a_subclass_is_of_the_family_that_it_extends(name):
    backbone = lab.load(f"{name}-mini").backbone
    backbone.__class__ = type("Mine", (type(backbone),), {})
    assert family_of(backbone) == name


@pytest.mark.parametrize("name", ["bert", "elmo"])
def test_bare_vectors_are_static_and_cannot_be_a_run(name):
    model = lab.load(f"static:{name}-mini")
    assert family_of(model.backbone) == "static" and not is_of_a_family(model)
    with pytest.raises(lab.LabError, match="cannot be saved as a run"):
        describe(model)


def test_a_wholly_new_backbone_is_of_no_family():
    class Mine(Backbone):
        forward = embedding_table = layer_groups = None

    assert family_of(Mine()) is None


@pytest.mark.parametrize("name", ["static", "blocks", "os.path"])
def test_a_stored_name_is_never_taken_for_a_module(name):
    with pytest.raises(ValueError, match=name):
        rebuild({"family": name, "settings": {}, "heads": [], "roles": {}}, None)


def test_our_own_families_need_no_transformers():
    script = f"""
import sys, lab
from lab.weights.networks import describe, family_of
for name in {FIVE}:
    model = lab.load(name + "-mini")
    describe(model), family_of(model.static().backbone)
assert "transformers" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
