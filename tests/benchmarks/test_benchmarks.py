import json
import math
from importlib import import_module

import pytest

from tests.benchmarks import run


@pytest.mark.slow
@pytest.mark.parametrize("module", run.MODULES, ids=lambda name: name.rpartition(".")[2])
def test_each_benchmark_runs_at_a_toy_size(module):
    results = run.measure(module, toy=True)
    assert set(results) == set(import_module(module).NAMES)
    for name, found in results.items():
        assert 0 < found["ours"] < math.inf and found["unit"], name
        assert "ratio" not in found or 0 < found["ratio"] < math.inf, name
        if losses := found.get("held_out_loss"):
            assert losses["ours"] == pytest.approx(losses["baseline"], rel=0.1), name


@pytest.mark.slow
def test_one_failure_does_not_stop_the_others(tmp_path, monkeypatch):
    bodies = {
        "raises": "1 / 0",
        "crashes": "__import__('os')._exit(1)",
        "works": "return {'sum': {'ours': 2, 'unit': 's'}}",
    }
    for name, body in bodies.items():
        (tmp_path / f"{name}.py").write_text(f"def measure(toy):\n    {body}\n")
    monkeypatch.syspath_prepend(tmp_path)
    run.run(list(bodies), tmp_path / "bench.json")
    found = json.loads((tmp_path / "bench.json").read_text())
    assert found["failed"] == ["raises", "crashes"] and found["results"]["sum"]["ours"] == 2
