"""A server that is shared with a class: where it is found, and a folder for each visitor."""

import ipaddress
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from lab import visitors
from lab.storage import fingerprint

_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "utun", "tun", "bridge")
_ONE_THREAD = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS")


@dataclass(frozen=True)
class Classroom:
    root: Path

    def folder_of(self, user: Any) -> Path:
        """A visitor is a browser: the name is a random one, in a cookie that the server signed."""
        return self.root / fingerprint(user.username)


@contextmanager
def classroom() -> Iterator[Classroom]:
    """The visitors' uploads, runs, tours and own caches last until the server stops."""
    with tempfile.TemporaryDirectory(prefix="transfer-lab-", ignore_cleanup_errors=True) as root:
        folder = Path(root).resolve()
        # The server draws opening pictures too, and must put nothing of its owner's into them.
        (folder / "server").mkdir()
        os.environ[visitors.VARIABLE] = str(folder / "server")
        for name in _ONE_THREAD:  # kernels that each take all the cores wait on one another
            os.environ.setdefault(name, "1")
        try:
            yield Classroom(folder)
        finally:
            del os.environ[visitors.VARIABLE]


def network_addresses() -> list[str]:
    """This computer's IPv4 addresses, the likeliest to be the hall's network first."""
    states = psutil.net_if_stats()
    found = [
        (name.lower().startswith(_VIRTUAL), address.is_link_local, str(address))
        for name, entries in psutil.net_if_addrs().items()
        if name in states and states[name].isup
        for entry in entries
        if entry.family == socket.AF_INET
        and not (address := ipaddress.ip_address(entry.address)).is_loopback
    ]
    return [address for *_, address in sorted(found)]
