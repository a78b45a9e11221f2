import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

import lab
from lab.weights.hub import cached_folder
from tests.mirror import running_mirror
from tests.references import skip_if_out_of_reach

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def lab_home(tmp_path_factory):
    """Tests never touch the user's own caches, and start with empty ones."""
    home = tmp_path_factory.mktemp("home")
    os.environ["TRANSFER_LAB_HOME"] = str(home)
    os.environ["TRANSFER_LAB_STILLS"] = "0"  # or every notebook would start browsers
    os.environ.setdefault("TRANSFER_LAB_DEVICE", "cpu")  # a test of a GPU names it
    os.environ.pop("TRANSFER_LAB_DATA", None)
    return home


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def published():
    """`published(name)` loads a hub model once, or skips where the hub cannot give it."""

    @cache
    def load(name):
        try:
            return lab.load(name, device="cpu")
        except lab.LabError as error:
            skip_if_out_of_reach(name, error)
            raise

    return load


@pytest.fixture(scope="session")
def tiny(published):
    return published("bert-tiny")


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    """A computer with empty caches."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("widgets.frame.registry._loaded", {})


@pytest.fixture
def mirror(tiny, request, monkeypatch):
    """`no_models`, and a hub on loopback that serves BERT-tiny's files under several names."""
    folder = cached_folder("bert-tiny")
    request.getfixturevalue("no_models")
    with running_mirror() as mirror:
        for name in (
            "me/tiny",
            "google-bert/bert-base-uncased",
            tiny.name,
            "openai-community/gpt2",
        ):
            mirror.publish(name, folder)
        monkeypatch.setenv("HF_ENDPOINT", mirror.url)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield mirror
