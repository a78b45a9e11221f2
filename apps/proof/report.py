"""What a report says of the computer, and what it must not."""

import getpass
import os
import platform
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from lab import devices

_PACKAGES = ("transfer-lab", "torch", "numpy", "safetensors", "tokenizers")
# A name may hold spaces, so all goes up to the closing quotation mark or the end of the line.
_PATH = re.compile(r"""(?<![\w.])(?:[A-Za-z]:[\\/]|\\\\|~?/(?=\S)|\w+://).*?(?=['"”](?!\w)|$)""")
_TOKEN = re.compile(r"\bhf_\w{8,}|\b[0-9a-f]{32,}\b")
_SECRET_VARIABLE = re.compile("TOKEN|SECRET|PASSWORD|_KEY", re.IGNORECASE)


def about(wanted: str | None) -> tuple[str, list[str]]:
    """The device's name, and the head of the report."""
    import torch

    device = devices.choose_device(wanted)
    if not wanted and devices.why_not_the_gpu():
        devices.choose_device("cuda")  # raises: a proof of the CPU in its place would mislead
    cuda = f", with CUDA {torch.version.cuda}" * (device.type == "cuda")
    return str(device), [f"Device: {devices.describe_device(device)}{cuda}", *about_the_computer()]


def about_the_computer() -> list[str]:
    system = f"macOS {mac}" if (mac := platform.mac_ver()[0]) else platform.system()
    versions = [f"Python {platform.python_version()}"]
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions.append(f"{name} {version(name)}")
    return [
        f"Computer: {system}, {platform.release()}, {devices.describe_processor()}",
        f"Software: {', '.join(versions)}",
    ]


def without_private(message: str) -> str:
    """An error's message, less any path, token, and name of the user or the computer."""
    secrets = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    for secret in secrets:
        message = message.replace(secret, "<hidden>") if len(secret) >= 6 else message
    message = _TOKEN.sub("<hidden>", _PATH.sub("<path>", " ".join(message.split())))
    names = [platform.node(), platform.node().partition(".")[0]]
    with suppress(OSError, KeyError):  # a container's user may have no name
        names.append(getpass.getuser())
    for name in filter(None, names):
        message = re.sub(rf"\b{re.escape(name)}\b", "<name>", message, flags=re.IGNORECASE)
    return message
