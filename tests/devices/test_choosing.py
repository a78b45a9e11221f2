import sys

import pytest
import torch
from torch import distributed

import lab
from apps.doctor import _device
from lab import visitors
from lab.devices import VARIABLE, choose_device, cuda
from lab.pretraining.run import Pretraining
from lab.training import process_group
from lab.training.events import Finished, Noted
from lab.training.hardware import why_no_compiler
from tests.lab.pretraining.small import CORPUS, SMALL
from tests.lab.training.toys import of
from tests.pretend_device import pretend_device
from widgets.frame.registry import describe


def too_old(func, result):
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device")


def test_a_mac_uses_its_cpu_unless_mps_is_chosen(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pretend_device("mps"), pytest.MonkeyPatch.context() as patch:
        assert choose_device().type == "mps"
        patch.delenv(VARIABLE)
        assert (choose_device().type, choose_device("mps").type) == ("cpu", "mps")
        model = lab.load("gpt-mini", device="mps")
        assert choose_device(model.device).type == "mps"
        with pytest.raises(lab.LabError, match="choose from auto, mps, cpu"):
            choose_device("cuda")


def test_a_gpu_that_works_is_chosen_after_one_trial():
    with pretend_device("cuda") as gpu:
        assert choose_device("auto").type == "cuda"
        calls = gpu.calls
        assert choose_device("auto").type == "cuda" and gpu.calls == calls > 0


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        (too_old, "no code for the pretend GPU"),
        (lambda _, result: result * 0, "came out wrong"),
        (lambda *_: torch.empty(2**60, dtype=torch.uint8), "memory is full"),
    ],
)
def test_a_gpu_that_fails_gives_way_to_the_cpu_and_says_why(fault, why, caplog):
    cuda._say_once.cache_clear()
    with pretend_device("cuda", fault), pytest.MonkeyPatch.context() as patch:
        patch.delenv(VARIABLE)
        model = lab.load("gpt-mini")
        assert model.device.type == choose_device().type == "cpu"
        assert caplog.text.count(why) == 1
        assert "as the GPU fails" in describe(model)["device"]
        assert why in _device(None).sentence
        with pytest.raises(lab.LabError, match=why):
            choose_device("cuda")


def test_a_visitor_never_touches_the_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv(visitors.VARIABLE, str(tmp_path))
    with pretend_device("cuda") as gpu:
        assert describe(lab.load("gpt-mini"))["device"] == "CPU" and gpu.calls == 0


def test_with_no_compiler_a_run_goes_on_and_says_so(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    events = list(Pretraining("gpt", CORPUS, compile=True, **SMALL["gpt"]).events())
    assert any("no-such-compiler" in note.text for note in of(Noted, events))
    assert of(Finished, events)[0].step == 3
    monkeypatch.setitem(sys.modules, "triton", None)
    assert "Triton" in why_no_compiler(torch.device("cuda"))


@pytest.mark.parametrize(("has_nccl", "backend"), [(True, "nccl"), (False, "gloo")])
def test_gpus_are_joined_by_gloo_where_there_is_no_nccl(has_nccl, backend, monkeypatch):
    joined = []
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    monkeypatch.setattr(process_group.atexit, "register", lambda _: None)
    monkeypatch.setattr(distributed, "init_process_group", joined.append)
    monkeypatch.setattr(distributed, "is_nccl_available", lambda: has_nccl)
    monkeypatch.setattr(distributed, "get_rank", lambda: 0)
    monkeypatch.setattr(distributed, "get_world_size", lambda: 2)
    with pretend_device("cuda"):
        assert str(process_group.join_process_group().device) == "cuda:0"
    assert joined == [backend]
