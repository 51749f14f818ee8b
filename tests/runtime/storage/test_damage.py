"""Damage as the owner meets it: in a daemon that starts, answers, and tells them once."""

import io
import sqlite3
import tarfile
from contextlib import closing

import pytest

from runtime.base import events
from runtime.storage import losses
from tests.released.stored import files, unpack
from tests.support.daemon import running, settings
from tests.support.fake_provider import call, say
from tests.support.mail_services import eventually
from tests.support.rot import cut, flip, zero
from tests.support.waiting import until

REMIND = ("schedule", {"op": "add", "kind": "reminder", "text": "Pills", "in_seconds": 9999})


async def news(inro):
    return [it["text"] for it in (await inro.get("/api/inbox"))["items"] if it["source"] == "card"]


async def told(inro):
    await until(lambda: any(it.title == "Card damage" for it in inro.seen(events.Noticed)))
    (text,) = await news(inro)
    return text


def rewrite(state, sql):
    with closing(sqlite3.connect(state / "inro.db")) as db, db:
        assert db.execute(sql).rowcount


async def test_an_empty_database_keeps_the_reminder_and_the_pin_and_says_so_once(
    tmp_path, provider
):
    provider.script(call(REMIND), say("Done."))
    async with running(tmp_path, settings(provider)) as inro:
        await inro.say("Remind me")
        await inro.http.put("/api/pin", json={"pin": "1212"})
    cut(tmp_path / "state/inro.db", 0)
    async with running(tmp_path, settings(provider)) as inro:
        assert "My conversations and my inbox are lost" in await told(inro)
        assert inro.scene.notice.title == "Card damage"
        assert (await inro.get("/api/pin"))["locked"]
        assert [it["text"] for it in (await inro.get("/api/schedules"))["schedules"]] == ["Pills"]
    async with running(tmp_path, settings(provider)) as inro:
        assert (await inro.say("Hello")).is_success
        assert len(await news(inro)) == 1 and not inro.seen(events.Noticed)


@pytest.mark.parametrize(
    ("change", "where"),
    [
        ("blocks = CAST(replace(CAST(blocks AS BLOB), 'mind', x'ed696e64') AS TEXT)", "id = 1"),
        ("blocks = '[{'", "id = 1"),
        ("blocks = replace(blocks, 'tool_call', 'tool_calm')", "id = 2"),
        ("role = 'toom'", "id = 3"),
    ],
)
async def test_a_row_that_cannot_be_read_costs_that_row_and_the_provider_takes_the_rest(
    tmp_path, provider, change, where
):
    provider.script(call(REMIND), say("Done."))
    async with running(tmp_path, settings(provider)) as inro:
        await inro.say("Remind me")
        rewrite(tmp_path / "state", f"UPDATE messages SET {change} WHERE {where}")
        assert (await inro.say("And now?")).is_success
        assert "may be lost: our conversations." in await told(inro)
        assert len(await inro.history()) == (6 if "ed69" in change else 5)


@pytest.mark.parametrize(("rotten", "mended"), [(b"Carrot", False), (b"Qarrot", True)])
async def test_a_message_that_rots_into_good_text_is_put_back_or_told(
    tmp_path, provider, rotten, mended
):
    async with running(tmp_path, settings(provider)) as inro:
        await inro.say("Parrot, Zoë")
    file = tmp_path / "state/inro.db"
    file.write_bytes(file.read_bytes().replace(b"Parrot", rotten))
    async with running(tmp_path, settings(provider)) as inro:
        download = (await inro.http.post("/api/backup")).raise_for_status()
        assert ("salvaged" not in download.headers["Content-Disposition"]) == mended
        assert ("nothing missing" if mended else "our conversations") in await told(inro)
        assert ("Parrot, Zoë" in str(await inro.history())) == mended
        await inro.database.check()
        assert not losses.untold(inro.state)


async def test_a_message_from_before_checksums_or_changed_on_purpose_is_no_damage(inro):
    await inro.say("Parrot")
    rewrite(inro.state, "DELETE FROM checksums WHERE message = 2")
    await inro.http.post("/api/memory/forget", json={"matter": "parrot", "confirm": True})
    await inro.database.check()
    assert await inro.sql("SELECT message FROM checksums") == [(1,), (2,)]
    assert not losses.untold(inro.state) and not await news(inro)


async def test_a_search_that_meets_damage_repairs_it(tmp_path, provider):
    async with running(tmp_path, settings(provider)) as inro:
        for number in range(30):
            await inro.say(f"Parrot {number}", "old")
    rewrite(tmp_path / "state", "UPDATE messages SET blocks = '{' WHERE id = 2")
    (tmp_path / "state/index/conversations.db").unlink()
    async with running(tmp_path, settings(provider)) as inro:
        assert "Parrot 29" in str(await inro.get("/api/recall", query="parrot 29"))
        assert "our conversations" in await told(inro)


async def test_a_download_that_lacks_something_is_named_so(inro):
    await inro.say("Parrot", "old")
    rewrite(inro.state, "UPDATE messages SET blocks = '{' WHERE id = 2")
    download = (await inro.http.post("/api/backup")).raise_for_status()
    assert 'filename="salvaged-inro-' in download.headers["Content-Disposition"]


@pytest.mark.parametrize("harm", [zero, flip, cut])
async def test_a_note_that_rots_is_put_back_from_its_history(tmp_path, provider, harm):
    write = {"op": "write", "path": "pets.md", "content": "Zanzibar is a parrot.\n"}
    provider.script(call(("memory", write)), say("Noted."))
    async with running(tmp_path, settings(provider)) as inro:
        await inro.say("Note it")
        harm(note := tmp_path / "state/memory/primary/pets.md", 5)
        (await inro.http.post("/api/backup")).raise_for_status()
        assert "nothing missing" in await told(inro) and note.read_text() == write["content"]


async def test_no_copy_outlives_forgetting_or_goes_into_a_backup(tmp_path, provider):
    state = unpack(tmp_path) / "state"
    with closing(sqlite3.connect(state / "inro.db")) as db:  # or they would take the script
        for table in ("kept", "schedules", "consults", "subagents"):
            db.executescript(f"DELETE FROM {table}")
    zero(state / "inro.db", 0)
    async with running(tmp_path, settings(provider)) as inro:
        await eventually(lambda: news(inro))
        provider.script(call((REMIND[0], REMIND[1] | {"text": "Go to Porto"})), say("Done."))
        await inro.say("Remind me", "other")
        holding = {name.split("/")[0] for name, it in files(state).items() if it and b"Porto" in it}
        assert {"rescue", "second-copy"} <= holding
        backup = (await inro.http.post("/api/backup")).content
        with tarfile.open(fileobj=io.BytesIO(backup)) as archive:
            assert not [it for it in archive.getnames() if "rescue" in it or "second-copy" in it]
        asked = {"matter": "Porto", "confirm": True}
        (await inro.http.post("/api/memory/forget", json=asked)).raise_for_status()
    assert not [name for name, it in files(state).items() if it and b"Porto" in it]
