"""Sign-ins and the PIN."""

import click

COMMANDS: tuple[click.Command, ...] = ()
