"""`transfer-lab handout`: the students' copy of a notebook of homework."""

import argparse


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    command = subparsers.add_parser("handout", help="copy your homework without its solutions")
    command.add_argument("notebook", metavar="NOTEBOOK", help="yours, after a run of all its cells")
    command.add_argument("--out", required=True, metavar="FOLDER", help="for the students' files")
    command.add_argument("--overwrite", action="store_true", help="replace an earlier hand-out")
    command.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> None:
    from widgets.lessons import hand_out

    files = hand_out(arguments.notebook, arguments.out, overwrite=arguments.overwrite)
    print("Give the students these files:", *files, sep="\n  ")
