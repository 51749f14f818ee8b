"""Back up, restore and update."""

import click

COMMANDS: tuple[click.Command, ...] = ()
