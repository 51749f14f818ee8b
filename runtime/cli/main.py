"""The inro command. Each subcommand imports what it needs only when it runs."""

import io
import os
import sys
from pkgutil import resolve_name
from types import ModuleType
from typing import cast

import click

from runtime.base.errors import InroError
from runtime.base.logs import under_journal
from runtime.base.terminal import printable
from runtime.cli.overview import COMMANDS, write_topics
from runtime.daemon.features import FEATURES
from runtime.daemon.installation import Installed

ALL_COMMANDS = COMMANDS | {name: it for each in FEATURES for name, it in each.commands.items()}


def _remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value:
        context.meta[f"inro.{option.name}"] = value


_PLACES = [
    click.Option([flag], metavar=metavar, help=text, callback=_remember, expose_value=False)
    for flag, metavar, text in (
        ("--config", "FILE", "The config file, or INRO_CONFIG."),
        ("--state", "DIR", "The state folder, or INRO_STATE."),
        ("--agent", "NAME", "A further agent on this board, in place of those two."),
    )
]


class _Commands(click.Group):
    """Only the command that is asked for is imported: the daemon would keep the rest for life."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in ALL_COMMANDS if " " not in name]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command = _load(cmd_name)
        for name in ALL_COMMANDS:
            if isinstance(command, click.Group) and name.startswith(f"{cmd_name} "):
                command.add_command(_load(name))
        return command if cmd_name == "completion" else _with_places(command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_topics(formatter, ALL_COMMANDS)


def _with_places(command: click.Command) -> click.Command:
    """--config, --state and --agent, before or after any subcommand."""
    command.params += [each for each in _PLACES if each not in command.params]
    for each in command.commands.values() if isinstance(command, click.Group) else ():
        _with_places(each)
    return command


def _load(name: str) -> click.Command:
    target = ALL_COMMANDS[name].target
    if feature := next((each for each in FEATURES if name in each.commands), None):
        return cast(click.Command, feature.load(target))
    return cast(click.Command, resolve_name(f"runtime.cli.{target}"))


@_with_places
@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "obj": Installed()}
)
@click.version_option(package_name="inro")
def inro() -> None:
    """A pocket companion with a face, a voice and a memory that you can read."""


def skip_unused_libraries() -> None:
    # httpx would import rich and pygments for a command line of its own.
    # starlette would import a parser for forms, which no route takes.
    for unwanted in ("httpx._main", "python_multipart", "multipart"):
        sys.modules.setdefault(unwanted, None)  # type: ignore[arg-type]
    # luma insists on it, and calls it only for the fonts of character displays.
    sys.modules.setdefault("cbor2", ModuleType("cbor2"))


def main() -> None:
    skip_unused_libraries()
    os.umask(0o027)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal that is not UTF-8
    try:
        inro(prog_name="inro")
    except InroError as error:
        click.echo(f"{'<3>' * under_journal()}inro: {printable(str(error))}", err=True)
        sys.exit(error.exit_code)


if __name__ == "__main__":
    main()
