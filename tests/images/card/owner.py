"""What the owner types into inro.toml, and the card's first boot with it."""

import re
from contextlib import contextmanager

from images.release import make_key
from tests.images.card.guest import Guest, built_image

WIFI_NAME, WIFI_PASSWORD = "Flat 4's #net", r'a$b "c" \d&e!'
API_KEY = "sk-card-7f3a9c41d2e85b60"
SECTIONS = f"""
[providers.main]
protocol = "openai-chat"
base_url = "http://127.0.0.1:8000/v1"
api_key = "{API_KEY}"

[positions.primary]
provider = "main"
model = "fake-model"
context_window = 200000

[positions.subconscious]
enabled = false

[positions.reflection]
enabled = false

[positions.archivist]
enabled = false
"""


def fill_in(file, **values):
    """Types between the template's quotes, and saves as Notepad does: a BOM, and CRLF."""
    text = file.read_text("utf-8-sig")
    for key, value in values.items():
        empty = re.search(rf'(?m)^{key} = "(?=")', text)
        text = text[: empty.end()] + value + text[empty.end() :]
    file.write_text(text + SECTIONS, "utf-8-sig", newline="\r\n")


@contextmanager
def first_boot(folder):
    guest = Guest(folder)
    try:
        guest.flash(built_image())
        fill_in(
            folder / "inro.toml",
            wifi_name=WIFI_NAME,
            wifi_password=WIFI_PASSWORD,
            wifi_country="PT",
            board="sim",
            name="Juno",
            timezone="Europe/Lisbon",
            ssh_key=guest.key.with_suffix(".pub").read_text().strip(),
            update_key=make_key(folder / "release.key").read_text().strip(),
        )
        guest.put_on_boot_partition(folder / "inro.toml")
        guest.boot()
        yield guest
    finally:
        guest.cut()
        guest.card.unlink(missing_ok=True)
        guest.writes.unlink(missing_ok=True)
