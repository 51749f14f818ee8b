"""Further agents on this board."""

import click

COMMANDS: tuple[click.Command, ...] = ()
