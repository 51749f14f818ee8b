"""Test each part, and say the fix."""

import click

COMMANDS: tuple[click.Command, ...] = ()
