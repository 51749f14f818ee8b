"""Removals are undone, a message arrives once, and a deleted conversation leaves the card."""

import asyncio

from body.consent import FAR_SECONDS, SECONDS
from runtime.agent.dependencies import Incoming
from runtime.base import events
from tests.support.daemon import running, settings
from tests.support.fake_provider import call, fail, say
from tests.support.waiting import until


async def undo(inro, response):
    return await inro.http.post(response.raise_for_status().headers["undo"])


async def test_each_removal_is_undone_once_and_never_after_a_forget(inro):
    await inro.inbox.put("peer", "Lunch?")
    await inro.http.post("/api/schedules", json={"kind": "alarm", "at": "07:00", "repeat": "daily"})
    await inro.feature("follow_ups").add(text="Ask", reason="", due=4e9, position="primary")
    await inro.http.post("/api/lists", json={"op": "add", "name": "shop", "items": ["a", "b"]})
    await inro.http.post("/api/lists", json={"op": "tick", "name": "shop", "items": ["a"]})

    async def everything():
        alarms = [(it["id"], it["at"]) for it in (await inro.get("/api/schedules"))["schedules"]]
        thoughts = [it["text"] for it in (await inro.get("/api/follow-ups"))["follow_ups"]]
        return alarms, thoughts, await inro.get("/api/inbox"), await inro.get("/api/lists")

    before = await everything()
    clear = {"op": "clear_ticked", "name": "shop"}
    paths = "schedules/1", "inbox/1", "follow-ups/1", "lists/shop"
    for request in (
        *(inro.http.delete(f"/api/{it}") for it in paths),
        inro.http.post("/api/lists", json=clear),
    ):
        removal = await request
        assert await everything() != before
        assert [(await undo(inro, removal)).status_code for _ in range(2)] == [200, 404]
        assert await everything() == before
    removal = await inro.http.delete("/api/inbox/1")
    await inro.http.post("/api/memory/forget", json={"matter": "lunch", "confirm": True})
    assert (await undo(inro, removal)).status_code == 404


async def test_a_message_with_a_key_is_stored_once_however_soon_it_comes_again(inro):
    both = await asyncio.gather(*(inro.say("Hi", key="k", interrupt=True) for _ in range(2)))
    assert sorted(each.status_code for each in both) == [200, 409]
    assert [each["role"] for each in await inro.history()] == ["user", "assistant"]


async def test_a_deleted_conversation_leaves_the_card_and_the_others_stay(inro, provider):
    for word, name in (("marmalade", "main"), ("zanzibarquartz", "private")):
        provider.script(call(("memory", {"op": "read", "path": f"{word}.md"})), say("No."))
        await inro.say(f"{'Kept' if name == 'main' else 'Secret'}: {word}.", name)
    assert "zanzibarquartz" in str(await inro.get("/api/recall", query="secret"))
    await inro.http.patch("/api/conversations/private", json={"title": "zanzibarquartz"})
    inro.feature("history").deleting.grace = 0
    (await inro.http.delete("/api/conversations/private")).raise_for_status()
    assert await inro.get("/api/conversations") == {"conversations": ["main"]}
    await until(lambda: inro.seen(events.Forgot))
    assert "marmalade" in str(await inro.get("/api/recall", query="kept"))
    assert ["marmalade" in row.arguments for row in await inro.audit.recent(9)] == [True, False]
    files = [each for each in inro.state.rglob("*") if each.is_file()]
    assert [each for each in files if b"zanzibarquartz" in each.read_bytes()] == []


async def test_a_question_that_a_page_shows_waits_longer_and_hides_a_message(inro):
    asked = asyncio.create_task(
        inro.http.post("/api/body/actions", json={"op": "power", "value": "off"})
    )
    await until(lambda: inro.consent.asking)
    await inro.http.post("/api/consent/wait")
    await inro.timers.wait(SECONDS + 1)
    shown = await inro.http.post(
        "/api/body/actions", json={"op": "screen", "action": "show", "value": "Hi"}
    )
    assert inro.consent.asking and shown.json()["shown"] is False
    await inro.http.post("/api/consent/wait")
    await inro.timers.wait(FAR_SECONDS - SECONDS)
    assert (await asked).status_code == 409
    assert [each.waits for each in inro.seen(events.Asking)] == [True, False]


async def test_a_note_keeps_its_history_through_moves_and_is_pinned_with_no_ending(inro):
    memory = inro.memory
    await memory.write("a.md", "one\n")
    await memory.write("twin.md", "one\n")
    await memory.append("a.md", "two\n")
    await memory.move("a.md", "b.md")
    await memory.move("b.md", "system/rules")
    log = await memory.log("system/rules")
    assert [each.subject.split()[0] for each in log] == ["Move", "Move", "Append", "Write"]
    await memory.revert(log[2].id)
    assert (await memory.pinned(10_000))["system/rules"] == "one\n"


async def test_the_menu_asks_before_a_fresh_start_drops_what_waits(inro, provider):
    provider.script(fail(401))
    await inro.say("Later")
    inro.open_menu()
    while inro.scene.menu.items[inro.scene.menu.selected].label != "Start afresh":
        inro.menu.next()
    inro.menu.choose()
    assert (await until(lambda: inro.scene.menu)).title == "Unanswered: 1"
    assert await inro.history()


async def test_a_restart_whose_stop_overtakes_its_answer_is_done(tmp_path, provider, monkeypatch):
    """As on a board, where logind has the service stopped before it replies."""
    asked = asyncio.Event()

    async def request(action):
        asked.set()
        await until(lambda: inro.conversations._stopping)
        await asyncio.sleep(0.05)

    provider.script(call(("body", {"op": "power", "value": "reboot"})))
    async with running(tmp_path, settings(provider)) as inro:
        monkeypatch.setattr(inro.board.power, "request", request)
        await inro.conversations.start("main", Incoming("Restart"))
        await until(lambda: inro.scene.prompt)
        await inro.hold()
        await asked.wait()
    async with running(tmp_path, settings(provider)) as inro:
        (result,) = [it["blocks"][0] for it in await inro.history() if it["role"] == "tool"]
        assert not result.get("is_error")
        assert (await inro.history())[-1]["role"] == "assistant"  # and no "interrupted"
        assert [it["outcome"] for it in (await inro.get("/api/audit"))["audit"]] == ["ok"]


async def test_everyday_refusals_are_in_the_owners_words(tmp_path, provider):
    refused = {
        "Diese Zeit ist vorbei.": {"at": "2020-01-01T07:00"},
        "Das ist zu weit weg.": {"at": "2099-01-01T07:00"},
        "Es würde enden": {"at": "in 9 days", "repeat": "daily", "until": "tomorrow"},
        "Schreib in den Text": {"at": "07:00", "kind": "reminder", "text": " "},
    }
    async with running(tmp_path, settings(provider, agent={"language": "de"})) as inro:
        for start, asked in refused.items():
            answer = await inro.http.post("/api/schedules", json={"kind": "alarm"} | asked)
            assert answer.json()["error"]["message"].startswith(start)
        await inro.http.patch("/api/schedules/7", json={"text": "Gone"})
        inro.prefer(locked=True)
        await inro.http.post("/api/body/actions", json={"op": "power", "value": "off"})
        locked, gone, *_ = [it["reason"] for it in (await inro.get("/api/tools/calls"))["calls"]]
        assert "gesperrt" in locked and "schon geklingelt" in gone
        preview = await inro.http.post("/api/memory/forget", json={"matter": "lunch"})
        assert preview.json()["backups"].startswith("Backups und Exporte")
