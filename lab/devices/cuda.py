"""Whether an NVIDIA GPU works. torch lists every card, even one that its build has no code for."""

import logging
from functools import cache

import torch

from lab.errors import is_out_of_memory, quoted


def is_usable() -> bool:
    if not torch.cuda.is_available():
        return False
    if trouble := trouble_with("cuda"):
        _say_once(f"{trouble}. The CPU is used instead.")
    return trouble is None


@cache
def trouble_with(name: str) -> str | None:
    """Try one operation. If it fails, give the cause and the remedy."""
    try:
        ones = torch.ones(8, 8, device=name)
        if float((ones @ ones).sum()) == 8**3:
            return None
        cause = "a product came out wrong"
    except Exception as error:  # a failed start of CUDA is not always a RuntimeError
        if is_out_of_memory(error):
            return "The GPU's memory is full: close the programs that use it, and start again"
        cause = str(error).strip().partition("\n")[0]
    if "no kernel image" in cause:
        return (
            f"This build of PyTorch has no code for the {torch.cuda.get_device_name(name)}: "
            "install a build that has, such as the one for CUDA 12.6 on an older card"
        )
    return f"The GPU fails ({quoted(cause, 120)}): update its driver"


@cache
def _say_once(sentence: str) -> None:
    logging.getLogger("transfer-lab").warning(sentence)
