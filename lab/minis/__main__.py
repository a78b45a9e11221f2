"""Make the minis' text, score and ship a run as a mini, or train the twins. See docs/minis.md."""

import argparse
import sys
from pathlib import Path

from lab.errors import LabError
from lab.minis.ship import ship
from lab.minis.text import CORPORA, write_common_words, write_text
from lab.minis.twins import train_twins
from lab.weights.shipped import FOLDER

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["text", "ship", "twins"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--also", nargs="+", default=[], help="text: further named corpora")
    parser.add_argument("--to", type=Path, default=FOLDER, help="ship: a folder for a trial")
    arguments = parser.parse_args()
    try:
        if arguments.action == "text":
            counts = write_text(arguments.path, [*CORPORA, *arguments.also])
            for name, (read, kept) in counts.items():
                print(f"{name}: {read - kept:,} of {read:,} sentences left out")
            if not arguments.also:  # the list describes the shipped minis' text
                write_common_words(arguments.path)
        elif arguments.action == "twins":
            print(train_twins(arguments.path))
        else:
            print((ship(arguments.path, arguments.to) / "README.md").read_text(encoding="utf-8"))
    except LabError as error:
        sys.exit(str(error))
