"""The command line's arguments. Each group of commands adds its own."""

import argparse
from importlib.metadata import version

from apps import (
    app_commands,
    compare_command,
    data_command,
    experiment_command,
    export_command,
    finetune_command,
    handout_command,
    notebooks_command,
    pretrain_command,
)


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="transfer-lab", description="A visual laboratory for transfer learning in NLP."
    )
    root.add_argument("--version", action="version", version=version("transfer-lab"))
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)
    app_commands.add_commands(commands)
    export_command.add_commands(commands)
    notebooks_command.add_commands(commands)
    handout_command.add_commands(commands)
    data_command.add_commands(commands)
    pretrain_command.add_commands(commands)
    finetune_command.add_commands(commands)
    compare_command.add_commands(commands)
    experiment_command.add_commands(commands)
    return root
