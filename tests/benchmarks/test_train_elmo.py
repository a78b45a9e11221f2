import pytest

from tests.benchmarks import bench_train_elmo


@pytest.mark.slow
def test_both_sides_finish_and_learn_alike():
    losses = bench_train_elmo.measure(steps=4)["train_elmo"]["held_out_loss"]
    assert losses["ours"] == pytest.approx(losses["baseline"], rel=0.05)
