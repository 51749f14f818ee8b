"""Other agents that this one knows."""

import click

COMMANDS: tuple[click.Command, ...] = ()
