"""Wi-Fi networks."""

import click

COMMANDS: tuple[click.Command, ...] = ()
