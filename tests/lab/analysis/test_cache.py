from functools import partial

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

    return cache.run_once(key, work, "Counting", progress)["numbers"]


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
    next(tmp_path.rglob("numbers.bin")).write_bytes(b"broken")
    assert fetch(steps)[-1] == 999 and len(steps) == 8


def test_an_unwritable_home_costs_only_time(steps, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert fetch(steps)[-1] == 999


def test_the_cache_stays_within_its_size(steps, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 20_000)
    for key in range(5):
        fetch(steps, key)
    assert len(list(tmp_path.rglob("numbers.bin"))) == 2


def made(arrays):
    yield 0.5
    return arrays


def test_a_list_of_contents_cut_short_is_not_trusted(steps, tmp_path):
    work = partial(made, {"one": np.ones(2), "two": np.ones(3)})
    cache.run_once("both", work, "Counting", silent)
    contents = next(tmp_path.rglob("contents.json"))
    contents.write_text(contents.read_text().partition(', "two"')[0])
    assert set(cache.run_once("both", work, "Counting", silent)) == {"one", "two"}


@pytest.mark.parametrize("kind", ["float16", "float32", "int64", "bool", "U3"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (5,), (2, 3, 4)])
def test_an_array_comes_back_mapped_with_its_shape_and_type(steps, shape, kind):
    array = np.random.default_rng(0).integers(0, 3, shape).astype(kind).T
    cache.run_once("key", partial(made, {"array": array}), "Counting", silent)
    found = cache.run_once("key", None, "Counting", silent)["array"]
    np.testing.assert_array_equal(found, array, strict=True)
    assert isinstance(found.base, np.memmap) or not array.size
