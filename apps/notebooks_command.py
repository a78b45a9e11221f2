"""`transfer-lab notebooks`: copy the lessons to a folder of the user's, and open them.

`transfer-lab homework` copies the model homework in the same way.
"""

import argparse
import os
from pathlib import Path

from lab.errors import LabError

USUAL_FOLDER = "~/transfer-lab-lessons"
_HOMES = ("transfer_lab_notebooks", "notebooks")  # beside `apps`: in a wheel, and in a checkout
_DIAGRAMS = "diagrams"  # the folder beside the lessons from which they show their pictures
_JUPYTER_OPTIONS = [
    "--ip=127.0.0.1",
    "--allow-root",  # a container often has no other user
    # These three keep JupyterLab from asking other hosts for anything.
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    command = subparsers.add_parser("notebooks", help="copy the lessons, and open JupyterLab")
    command.add_argument(
        "folder", nargs="?", default=USUAL_FOLDER, metavar="FOLDER", help="default: %(default)s"
    )
    command.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    command.add_argument("--port", type=int, help="default: 8888; if it is busy, one near it")
    command.add_argument("--no-browser", action="store_true", help="only print the address")
    command.set_defaults(run=_run)

    command = subparsers.add_parser("homework", help="copy the model homework, with its solutions")
    command.add_argument("folder", metavar="FOLDER", help="one that students do not get")
    command.set_defaults(run=_copy_homework)


def lesson_files() -> list[Path]:
    """In teaching order."""
    for home in _HOMES:
        if files := sorted((Path(__file__).parents[1] / home).glob("*.ipynb")):
            return files
    raise LabError("This installation has no lessons: install Transfer Lab again.")


def homework_files() -> list[Path]:
    """The lecturer's notebook and its file of exercises. They are never copied with the lessons."""
    return sorted((lesson_files()[0].parent / "homework").glob("[!.]*.*"))


def _copy_homework(arguments: argparse.Namespace) -> None:
    folder = _copy_all(homework_files(), arguments.folder, "homework")
    print(f"The homework is in {folder}, with its solutions.")
    print("For the students' copy, run transfer-lab handout on the notebook.")


def _run(arguments: argparse.Namespace) -> None:
    if arguments.port is not None and not 1 <= arguments.port <= 65535:
        raise LabError(f"There is no port {arguments.port}: choose one from 1024 to 65535.")
    lessons = lesson_files()
    folder = _copy_all(lessons, arguments.folder, "lessons")
    print(f"The lessons are in {folder}. For a fresh copy of one, rename or delete yours.")
    if not arguments.copy_only:
        _open_jupyterlab(folder, lessons[0].name, arguments.port, not arguments.no_browser)


def _copy_all(files: list[Path], typed: str, what: str) -> Path:
    folder = Path(os.path.expanduser(typed)).absolute()  # noqa: PTH111 (never raises)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            print(f"{file.name:<32}{_copy(file, folder / file.name)}")
        for diagram in (files[0].parent / _DIAGRAMS).glob("*.svg"):
            (folder / _DIAGRAMS).mkdir(exist_ok=True)
            _copy(diagram, folder / _DIAGRAMS / diagram.name)
    except (FileExistsError, NotADirectoryError) as error:
        raise LabError(f"{error.filename} is a file, or lies in one: name a folder.") from None
    except OSError as error:
        raise LabError(
            f"The {what} could not be copied to {folder} ({error.strerror}): name another folder."
        ) from None
    return folder


def _copy(lesson: Path, target: Path) -> str:
    """Nothing that is there is ever replaced. The result says what happened."""
    content = lesson.read_bytes()
    if os.path.lexists(target):
        is_same = target.is_file() and target.read_bytes() == content
        return "already there" if is_same else "kept yours, which differs"
    file = target.open("xb")
    try:
        with file:
            file.write(content)
    except BaseException:
        target.unlink()  # or half a file would be kept for good, as the user's own
        raise
    return "copied"


def _open_jupyterlab(folder: Path, first: str, port: int | None, open_browser: bool) -> None:
    from jupyterlab.labapp import LabApp

    options = [*_JUPYTER_OPTIONS, f"--LabApp.default_url=/lab/tree/{first}"]
    options += [f"--port={port}"] * (port is not None) + ["--no-browser"] * (not open_browser)
    print("Starting JupyterLab. Press Ctrl-C twice to stop it.", flush=True)
    LabApp.launch_instance([*options, f"--ServerApp.root_dir={folder}"])
