"""Pair Telegram with its owner."""

import click

COMMANDS: tuple[click.Command, ...] = ()
