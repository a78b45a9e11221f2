import json
import shutil
import subprocess
import sys

import pytest

import lab
from lab.experiments.results import own_file
from tests.hosts import ROOT
from widgets import Evidence
from widgets.evidence.settings import EvidenceSettings
from widgets.frame import openings
from widgets.frame.packing import from_json, to_json
from widgets.frame.runners import InlineRunner

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.fixture(autouse=True)
def no_runs_of_ones_own(tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path))
    own_file("gpt", "quick").parent.mkdir(parents=True)


def data():
    return Evidence(runner=InlineRunner()).data


def test_the_opening_holds_the_recorded_results_as_they_are_today():
    is_current = openings.recorded("evidence", EvidenceSettings()) == from_json(to_json(data()))
    assert is_current, "run make openings ARGS=evidence, with an empty TRANSFER_LAB_HOME"


def test_a_users_run_stands_beside_the_recorded_one_and_a_damaged_one_is_named():
    before = data()["claims"]["gpt-pretraining"]["tests"][-1]["findings"]
    shutil.copy(FIXTURES / "result-1.json", own_file("gpt", "quick"))
    own_file("elmo", "laptop").write_text("{")
    after = data()
    findings = dict(after["claims"]["gpt-pretraining"]["tests"][-1]["findings"])
    assert findings.pop("quick")["comparisons"] and findings == before
    assert ["elmo-laptop.json" in note for note in after["notes"]] == [True]


def test_the_verdicts_need_no_torch():
    code = "import sys, widgets; from widgets.frame.runners import InlineRunner as R; "
    code += "widgets.Evidence(runner=R()); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_an_unknown_claim_or_table_lists_the_known_ones():
    with pytest.raises(lab.LabError, match="elmo-helps"):
        Evidence("nothing")
    with pytest.raises(lab.LabError, match="glue"):
        Evidence(table="nothing")


def test_stored_settings_open_whole():
    stored = json.loads((FIXTURES / "settings" / "evidence-1.json").read_text())
    assert stored.items() <= EvidenceSettings().updated(stored).to_json().items()
