"""Pair Telegram with its owner."""

from typing import Any

import click

from runtime.cli.common import json_option, places, places_options, show
from runtime.state import State


@click.group()
@places_options
def telegram() -> None:
    """Pair your Telegram account with the bot, and see how it stands."""


@telegram.command()
@click.option("--qr", is_flag=True, help="Also draw the link as a QR code.")
@json_option
@places_options
def pair(qr: bool, as_json: bool) -> None:
    """Print a one-time code and link. Whoever sends it to the bot first is the owner."""
    found = _ask("POST", "/pairing")
    if qr and not as_json:
        import segno

        segno.make_qr(found["link"], error="l").terminal(compact=True)
    text = (
        f"Open this link and press Start:\n\n  {found['link']}\n\n"
        f"Or send {found['code']} to @{found['bot']}. "
        f"It works once, within {found['seconds'] // 60} minutes."
    )
    show(found, as_json, lambda _: text)


@telegram.command()
@json_option
@places_options
def status(as_json: bool) -> None:
    """Show who is paired, what waits, and any trouble."""
    show(_ask("GET"), as_json, _standing)


@telegram.command()
@json_option
@places_options
def unpair(as_json: bool) -> None:
    """Forget the paired account, with all that waits to come from it or go to it."""
    show(_ask("DELETE", "/pairing"), as_json, _standing)


def _ask(method: str, rest: str = "") -> Any:
    from runtime.cli.client import Client

    return Client(State(places().state)).call(method, f"/api/telegram{rest}").json()


def _standing(found: dict[str, Any]) -> str:
    if owner := found["owner"]:
        lines = [f"Paired with {owner['name']} (id {owner['id']})."]
    elif found["pairing"]:
        lines = ["Not paired yet. Waiting for the code."]
    else:
        lines = ["Not paired. Run: inro telegram pair"]
    if found["waiting_in"] or found["waiting_out"]:
        lines.append(
            f"Waiting: {found['waiting_in']} for a turn, {found['waiting_out']} to go out."
        )
    return "\n".join(filter(None, [*lines, found["trouble"]]))


COMMANDS = (telegram,)
