"""Shell completion."""

import click

COMMANDS: tuple[click.Command, ...] = ()
