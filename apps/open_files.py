"""Room for the server's sockets. One that runs out of open files hangs, with no word of why."""

import sys
from contextlib import suppress

from apps.ports import USUAL_KERNELS
from lab.errors import LabError

# A page has its kernel's sockets, its websocket, and the six connections that a browser keeps.
FILES_A_PAGE, _FILES_BESIDES = 24, 64
WATCHED_A_PAGE, _MOST_WATCHED = 12, 500  # Python's select() on Windows ends at 512 sockets


def make_room(kernels: int | None) -> int:
    """How many pages may be open: `kernels`, or by default as many of the usual number as fit."""
    wanted = kernels or USUAL_KERNELS
    if sys.platform == "win32":
        room = _MOST_WATCHED // WATCHED_A_PAGE
        remedy = "serve from Linux or macOS"
    else:
        needed = _FILES_BESIDES + wanted * FILES_A_PAGE
        room = max(1, (_raise_limit(needed) - _FILES_BESIDES) // FILES_A_PAGE)
        remedy = f"have the limit on open files (ulimit -Hn) raised to {needed}"
    if kernels and kernels > room:
        raise LabError(
            f"This computer allows enough open files for {room} pages, and not {kernels}: "
            f"give --kernels {room}, or {remedy}."
        )
    return min(wanted, room)


if sys.platform != "win32":
    import resource

    def _raise_limit(needed: int) -> int:
        """A Mac starts at 256, and refuses more than some number that it does not report."""
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft == resource.RLIM_INFINITY:
            return needed
        ample = max(2 * needed, 4096)  # those who wait for a place are connected too
        for limit in (ample, needed, min(needed, hard)):
            with suppress(ValueError, OSError):
                if limit > soft:
                    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
                    return limit
        return soft
