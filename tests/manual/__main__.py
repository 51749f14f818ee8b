"""python -m tests.manual: write the tables in docs/commands.md."""

from tests.manual.command_table import PAGE, page

PAGE.write_text(page(), "utf-8")
