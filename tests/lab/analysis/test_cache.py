import numpy as np
import pytest

from lab.analysis import cache
from lab.progress import Stopped, silent


@pytest.fixture
def steps(tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path))
    return []


def fetch(steps, key="key", progress=silent):
    def work():
        for step in range(4):
            steps.append(step)
            yield step / 4
        return {"numbers": np.arange(1000)}

    return cache.cached_arrays(key, work, "Counting", progress)["numbers"]


def test_stopped_work_goes_on_where_it_was_and_is_done_once(steps):
    def stop_half_way(doing, share):
        if share == 0.5:
            raise Stopped

    with pytest.raises(Stopped):
        fetch(steps, progress=stop_half_way)
    assert fetch(steps)[-1] == fetch(steps)[-1] == 999
    assert steps == [0, 1, 2, 3]


def test_a_damaged_entry_is_made_again(steps, tmp_path):
    fetch(steps)
    next(tmp_path.rglob("numbers.npy")).write_bytes(b"broken")
    assert fetch(steps)[-1] == 999 and len(steps) == 8


def test_an_unwritable_home_costs_only_time(steps, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert fetch(steps)[-1] == 999


def test_the_cache_stays_within_its_size(steps, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 20_000)
    for key in range(5):
        fetch(steps, key)
    assert len(list(tmp_path.rglob("numbers.npy"))) == 2


def test_a_list_of_names_cut_short_is_not_trusted(steps, tmp_path):
    def work():
        yield 0.5
        return {"one": np.ones(2), "two": np.ones(3)}

    cache.cached_arrays("both", work, "Counting", silent)
    next(tmp_path.rglob("names.txt")).write_text("one")
    assert set(cache.cached_arrays("both", work, "Counting", silent)) == {"one", "two"}
