import json
import re
from pathlib import Path

from runtime.config.schema import Service
from tests.released.surface import config_keys

PAGE = Path(__file__).parents[2] / "docs/configuration.md"


def documented():
    """Each key in a table's first column, with the default beside it."""
    rows = re.findall(r"^\| (`.+?`) \| (.+?) \| .+ \|$", PAGE.read_text("utf-8"), re.MULTILINE)
    return {key: default for keys, default in rows for key in re.findall("`(.+?)`", keys)}


def as_on_the_page(key):
    """The keys that all services share are listed once, and so are those of a fallback."""
    key = re.sub(r"\.fallback\[\]", "", key)
    section, _, last = key.rpartition(".")
    return f"SERVICE.{last}" if last in Service.__struct_fields__ else f"{section}.{last}"


def test_the_page_has_each_key_and_no_other():
    assert set(documented()) == {as_on_the_page(key) for key, _, _ in config_keys()}


def test_each_default_is_the_schemas():
    page = documented()
    for key, _, default in config_keys():
        if default not in (None, (), {}):
            assert json.loads(page[as_on_the_page(key)].strip("`")) == default, key


def test_each_section_with_a_services_keys_is_named():
    sentence = PAGE.read_text("utf-8").split("`SERVICE` stands for")[1].split("\n\n")[0]
    sections = {key.removesuffix(".headers") for key, _, _ in config_keys() if ".headers" in key}
    assert set(re.findall("`(.+?)`", sentence)) == {it for it in sections if "[]" not in it}
