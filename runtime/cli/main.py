"""The inro command. Each subcommand imports what it needs only when it runs."""

import io
import os
import sys

import click

from runtime.cli import (
    access,
    agents,
    completion,
    daemon,
    doctor,
    keeping,
    memory,
    past,
    peers,
    reports,
    setup,
    talking,
    telegram,
    wifi,
)
from runtime.cli.common import places_options
from runtime.errors import InroError
from runtime.terminal import printable


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="inro")
@places_options
def inro() -> None:
    """A pocket companion with a face, a voice and a memory that you can read."""


for module in (
    daemon,
    talking,
    reports,
    memory,
    past,
    setup,
    wifi,
    access,
    doctor,
    keeping,
    telegram,
    peers,
    agents,
    completion,
):
    for command in module.COMMANDS:
        inro.add_command(command)


def main() -> None:
    # httpx would import rich and pygments for a command line of its own.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    os.umask(0o027)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal that is not UTF-8
    try:
        inro(prog_name="inro")
    except InroError as error:
        click.echo(f"inro: {printable(str(error))}", err=True)
        sys.exit(error.exit_code)


if __name__ == "__main__":
    main()
