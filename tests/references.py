"""A comparison with a published model may be skipped only where that model cannot be fetched."""

import huggingface_hub
import pytest

from lab.weights.hub import full_name


def skip_if_out_of_reach(name, error):
    """The hub's own client is the judge, so that a fault in our download fails the test."""
    if "could not be downloaded" in str(error) and not can_be_fetched(name):
        pytest.skip(f"{name} is not cached, and the hub's own client cannot fetch it either")


def gensim(module="models"):
    return pytest.importorskip(f"gensim.{module}", reason="gensim has no wheels for this Python")


def can_be_fetched(name):
    address = huggingface_hub.hf_hub_url(full_name(name), "config.json")
    try:
        huggingface_hub.get_session().get(address, timeout=10).raise_for_status()
    except Exception:  # whatever stops that client would stop any user
        return False
    return True
