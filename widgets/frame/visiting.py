"""What a visitor to a shared server may name, keep and train. For anyone else, all is allowed.

A refusal reads the same whether or not the thing exists, so it tells nothing about the server.
"""

import os
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lab import visitors
from lab.errors import quoted
from lab.progress import Progress
from lab.storage import kept_folder
from lab.visitors import NotForVisitors, visitor_folder
from lab.weights.saved import saved_runs

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from lab.model import Model

_LEAST_FREE_BYTES = 10**9
_SECONDS_BETWEEN_TRIES = 0.5


def uploads() -> list[Path]:
    return list(kept_folder("uploads").glob("*/[!.]*"))


def check_source(source: str) -> None:
    if not (source and visitor_folder()):
        return
    from lab.data.fetching.catalogue import is_available, lookup

    name = source.partition("::")[0]
    is_named_set = (entry := lookup(name)) and is_available(entry) and not os.path.lexists(name)
    if not is_named_set and name not in map(str, uploads()):
        raise NotForVisitors(
            f"This shared server does not offer {quoted(Path(name).name)}, and uploads are "
            "private: choose a data set from its list, or upload your file."
        )


def check_model(name: str, offered: Callable[[], Collection[str]]) -> None:
    if not visitor_folder() or name in offered() or name in map(str, saved_runs()):
        return
    from lab.weights.elmo_hdf5 import is_released_elmo  # an HDF5 file can point at other files
    from lab.weights.fastai_files import is_fastai_model  # pickles

    file = Path(name)
    if name not in map(str, uploads()) or is_released_elmo(file) or is_fastai_model(file):
        raise NotForVisitors(
            f"This shared server does not offer {quoted(name)}: choose a model from its menu."
        )


def check_upload(size: int) -> None:
    if not visitor_folder():
        return
    if size > visitors.UPLOAD_BYTES:
        most = visitors.UPLOAD_BYTES // 10**6
        raise NotForVisitors(f"An upload may have {most} MB on this shared server: use a part.")
    if len(uploads()) >= visitors.UPLOADS:
        raise NotForVisitors(
            f"You have made the {visitors.UPLOADS} uploads that this shared server allows: "
            "go on with those, or run Transfer Lab on your own computer."
        )
    check_room(size)


def check_room(more: int = 0) -> None:
    if not (folder := visitor_folder()):
        return
    kept = [each for each in folder.iterdir() if each.name != "cache"]  # which they cannot empty
    for file in (file for each in kept for file in each.rglob("*")):
        with suppress(OSError):  # another tab has just replaced it
            more += file.stat().st_size
    if more > visitors.KEPT_BYTES:
        raise NotForVisitors(
            f"Your uploads and runs fill the {visitors.KEPT_BYTES // 10**6} MB that this shared "
            "server keeps for you: delete some runs in Pretraining."
        )
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        raise NotForVisitors("This shared server's disk is nearly full: please tell your lecturer.")


def check_may_train(model: "Model") -> None:
    count = sum(each.numel() for each in model.backbone.parameters())
    if visitor_folder() and count > visitors.TRAINED_PARAMETERS:
        raise NotForVisitors("This shared server trains only small models: choose a mini.")


def training_places() -> int:
    """Half the cores are left for those who are only looking."""
    return max(1, (os.cpu_count() or 1) // 2)


@contextmanager
def training_turn(waiting: Progress | None = None) -> Iterator[Callable[[], None]]:
    """Hold one of the server's places for training; with `waiting`, wait for it.

    Gives a function to call often, which raises when the turn is over.
    """
    if not (folder := visitor_folder()):
        yield lambda: None
        return
    while not (place := _free_place(folder.parent)):
        if waiting is None:
            raise NotForVisitors(
                "Others are training on this shared server just now: please try again in a minute."
            )
        waiting("Others are training: waiting for your turn", None)
        time.sleep(_SECONDS_BETWEEN_TRIES)
    end = time.monotonic() + visitors.TRAINING_SECONDS

    def check_time() -> None:
        if time.monotonic() > end:
            raise NotForVisitors(
                f"Your turn of {visitors.TRAINING_SECONDS // 60} minutes' training is over, "
                "so that others can have theirs: please choose a shorter run."
            )

    try:
        yield check_time
    finally:
        place.release()


def _free_place(shared: Path) -> "BaseFileLock | None":
    """The system frees the lock of a kernel that dies."""
    from filelock import FileLock, Timeout

    for number in range(training_places()):
        place = FileLock(shared / f"training-{number}.lock", timeout=0, thread_local=False)
        with suppress(Timeout):
            place.acquire()
            return place
    return None


def refuse_foreign_widgets() -> None:
    """ipywidgets would make any registered widget that a page asks for."""
    if visitor_folder():
        from comm import get_comm_manager

        get_comm_manager().register_target("jupyter.widget", lambda comm, _: comm.close())
