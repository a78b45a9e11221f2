"""The `transfer-lab` command."""

import io
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec


def main(argv: Sequence[str] | None = None) -> int:
    # Nothing of ours is imported before this check, so that it can name the clash.
    if not _lab_is_ours():
        print(
            "transfer-lab: another package or file called “lab” hides this one: install Transfer "
            "Lab in a virtual environment of its own, without PyPI's unrelated “lab”.",
            file=sys.stderr,
        )
        return 1

    from apps.commands import parser
    from lab.errors import MEMORY_ADVICE, LabError, is_out_of_memory

    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot hold every letter
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parser().parse_args(argv)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except LabError as error:
        print(f"transfer-lab: {error}", file=sys.stderr)
        return 1
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        print(f"transfer-lab: {MEMORY_ADVICE}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 0


def _lab_is_ours() -> bool:
    return find_spec("lab") is not None and hasattr(__import__("lab"), "LabError")
