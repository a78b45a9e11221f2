"""Finished, interrupted, hanging and refused downloads, against a server on loopback."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import transformers
from huggingface_hub import scan_cache_dir

import lab
from lab import downloads, visitors
from lab.progress import Stopped, silent
from lab.weights.hub import cached_folder, hub_folder
from tests.mirror import COMMIT
from widgets.frame import registry

NAME, WEIGHTS = "me/tiny", "model.safetensors"
ADDRESS = f"/{NAME}/resolve/{COMMIT}/{WEIGHTS}"


def stop_halfway(mirror):
    def stop(doing, share):
        if share and share > 0.49:
            raise Stopped

    mirror.flowing.clear()
    with pytest.raises(Stopped):
        hub_folder(NAME, stop)
    mirror.flowing.set()
    assert cached_folder(NAME) is None


def is_whole(mirror):
    return (hub_folder(NAME, silent) / WEIGHTS).read_bytes() == mirror.files[ADDRESS]


def test_a_finished_download_is_in_the_hubs_own_cache(mirror, tiny):
    reports = []
    model = lab.load(NAME, progress=lambda *report: reports.append(report))
    np.testing.assert_array_equal(model.read("A fan").states, tiny.read("A fan").states)
    shares = [share for _, share in reports if share is not None]
    assert shares == sorted(shares) and reports[-1] == ("Downloading me/tiny (18 MB)", 1)

    cache = os.environ["HF_HUB_CACHE"]
    transformers.AutoModel.from_pretrained(NAME, cache_dir=cache, local_files_only=True)
    found = scan_cache_dir(cache)
    assert [each.repo_id for each in found.repos] == [NAME] and not found.warnings


def test_stop_ends_a_hanging_download_and_the_next_goes_on_from_there(mirror):
    stop_halfway(mirror)
    assert is_whole(mirror)
    first, second = mirror.starts_of(WEIGHTS)
    assert first == 0 and second > 0.49 * len(mirror.files[ADDRESS])


def test_a_connection_that_keeps_breaking_is_opened_again(mirror):
    mirror.most_at_once = 5_000_000
    assert is_whole(mirror)
    assert mirror.starts_of(WEIGHTS) == [0, 5_000_000, 10_000_000, 15_000_000]


def test_a_host_without_ranges_sends_it_all_again(mirror):
    stop_halfway(mirror)
    mirror.has_ranges = False
    assert is_whole(mirror)


def test_a_file_that_has_changed_is_not_joined_to_its_old_start(mirror, tmp_path):
    mirror.files["/data"] = b"a" * 10**6
    fetch = f"{mirror.url}/data", tmp_path / "data", "data"

    def stop(doing, share):
        if share:
            raise Stopped

    mirror.most_at_once = 1000
    with pytest.raises(Stopped):
        downloads.download(*fetch, stop)
    mirror.files["/data"], mirror.most_at_once = b"b" * 10**6, None
    assert downloads.download(*fetch).read_bytes() == b"b" * 10**6


def test_a_hanging_host_is_given_up_and_nothing_is_lost(mirror, monkeypatch):
    monkeypatch.setattr(downloads, "SILENCE_SECONDS", 0.5)
    mirror.flowing.clear()
    with pytest.raises(lab.LabError, match=f"{mirror.url}/{NAME} .no connection.*give a folder"):
        lab.load(NAME)
    mirror.flowing.set()
    assert is_whole(mirror) and mirror.starts_of(WEIGHTS).count(0) == 1


@pytest.mark.parametrize(("status", "cause"), [(403, "refuses the download"), (503, "error 503")])
def test_a_refusal_names_the_address(mirror, status, cause):
    mirror.refusal = status
    with pytest.raises(lab.LabError, match=f"{mirror.url}/{NAME}.*{cause}.*give a folder"):
        lab.load(NAME)
    assert cached_folder(NAME) is None


def test_a_damaged_file_is_never_kept(mirror):
    whole = mirror.files[ADDRESS]
    mirror.files[ADDRESS] = whole[:-4] + b"oops"
    with pytest.raises(lab.LabError, match="not the file that was published"):
        lab.load(NAME)
    mirror.files[ADDRESS] = whole
    assert is_whole(mirror)


def test_two_who_want_one_model_share_its_download_and_other_models_load_meanwhile(mirror):
    halfway = [threading.Event(), threading.Event()]
    mirror.flowing.clear()
    with ThreadPoolExecutor() as pool:
        loading = [
            pool.submit(
                registry.load, NAME, lambda _, share, e=each: (share or 0) > 0.49 and e.set()
            )
            for each in halfway
        ]
        try:
            assert all(each.wait(60) for each in halfway)
            assert pool.submit(registry.load, "bert-mini", silent).result(60).name == "bert-mini"
        finally:
            mirror.flowing.set()
    assert [each.result().name for each in loading] == [NAME, NAME]
    assert mirror.starts_of(WEIGHTS) == [0]


@pytest.mark.parametrize("name", [NAME, "glove"])
@pytest.mark.parametrize("variable", ["HF_HUB_OFFLINE", visitors.VARIABLE])
def test_offline_and_for_a_visitor_no_host_is_asked(mirror, monkeypatch, name, variable):
    monkeypatch.setenv(variable, "1")
    monkeypatch.setattr(downloads, "_request", lambda *_: pytest.fail("a request was made"))
    with pytest.raises(lab.LabError, match=r"offline mode is on|shared server"):
        lab.load(name)
    assert mirror.asked == []
