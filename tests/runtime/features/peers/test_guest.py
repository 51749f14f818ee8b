import asyncio
import json
import threading

import pytest

from runtime.agent.outside_text.in_view import Outside
from runtime.agent.tools.tool import Arguments, Caller, RefusalError, Tool
from runtime.base import events
from runtime.base.errors import InvalidInputError
from runtime.base.tuning import Tuning
from runtime.features.peers.cards import Card
from runtime.features.peers.envelope import Letter, seal
from runtime.features.peers.guest import MANNERS, NOT_NOW, TOO_LONG
from runtime.features.peers.guest_grants import check_grant
from runtime.features.peers.guest_history import MOST_EXCHANGES
from runtime.features.peers.guest_notes import NO_SUCH_FILE, NoteArguments, SharedNotes
from runtime.features.peers.guest_scheduler import GuestScheduler
from runtime.features.peers.pauses import Pauses
from runtime.features.peers.seed_id import SeedId
from tests.support.daemon import running, settings
from tests.support.fake_provider import call, fail, say
from tests.support.waiting import until

SECRET = "zanzibar"
NEVER = {
    *("memory", "recall", "inbox", "todo", "schedule", "compact", "subagent", "body"),
    *("atmosphere", "adjust_emotions", "note_user_needs", "reach", "consult"),
}
VISITOR = SeedId(b"v" * 32)


class Visitor:
    """A peer with no address, so that its replies stay in the outbox."""

    def __init__(self, inro, mail_service, peer, me):
        self.inro, self.mail_service, self.peer, self.me = inro, mail_service, peer, me

    @classmethod
    async def of(cls, inro, name="Kit", me=VISITOR):
        mail_service = await inro.feature("peers").mail_service()
        return cls(inro, mail_service, await mail_service.book.add(Card(me.key, "Kit"), name), me)

    async def send(self, text):
        now = int(self.inro.clock.now())
        letter = Letter(kind="consult", sent=now, expires=now + 3600, text=text)
        await self.mail_service.receive(seal(letter, self.me, self.mail_service.me.key))
        return bytes.fromhex(letter.id)

    async def reply(self, letter):
        query = "SELECT kind, text FROM outbox WHERE about = ?"
        while not (rows := await self.inro.sql(query, letter)):
            await asyncio.sleep(0.005)
        return rows[0]

    async def ask(self, text):
        return await self.reply(await self.send(text))

    async def history(self):
        found = await self.inro.get(f"/api/guests/{self.peer.name}")
        return [(each["question"], each["answer"]) for each in found["exchanges"]]


def plant(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text)


async def test_nothing_of_the_owners_reaches_a_guest_nor_the_reverse(inro, provider):
    memory = inro.memory
    kit = await Visitor.of(inro, f"main {SECRET}")
    for path in ("system/owner.md", "system/dynamic/now.md", f"people/{SECRET}.md", "shared.md"):
        await memory.write(path, f"The tea is kept in {SECRET}.")
    await memory.write("shared/tea.md", f"The tea is from {SECRET}.")
    await memory.write("shared/tea.md", "The tea is oolong.")
    await memory.write("shared/persona.md", "You speak like a sailor.")
    await inro.memories["subconscious"].write("shared/tea.md", f"tea {SECRET}")
    (inro.state / "memory/primary/shared/link.md").symlink_to("../system/owner.md")
    for name in ("main", "guest", f"guest:{kit.peer.id}", "Kit"):
        await inro.say(f"My tea comes from {SECRET}.", name)
    assert (await inro.say("Hello", f"guest {kit.peer.id}")).status_code == 400
    await memory.append("system/owner.md", f"Edited: {SECRET}")
    await inro.feature("background").inner_voice.add(f"I think of {SECRET}", Outside())
    await inro.inbox.put("test", SECRET)
    for name in ("main", f"guest {kit.peer.id}"):
        await inro.transcripts.leave_note(name, SECRET)
    assert SECRET in json.dumps(provider.requests)

    paths = ["../system/owner.md", "system/owner.md", "shared/../shared.md", "link.md", "tea.md"]
    paths += ["subconscious:shared/tea.md", "primary:system/owner.md", "shared/tea.md@HEAD~1"]
    provider.script(
        call(
            *(("memory", {"op": "read", "path": path}) for path in paths),
            *(("memory", {"op": op, "query": "tea"}) for op in ("list", "search", "history")),
            ("memory", {"op": "write", "path": "shared/x.md", "content": "quokka"}),
            *((name, {"op": "list"}) for name in NEVER - {"memory"}),
        ),
        say("Oolong, quokka."),
    )
    provider.requests.clear()
    inro.events.clear()
    felt = []
    inro.chat.on_health.append(felt.append)
    assert await kit.ask("Which tea, quokka?") == ("answer", "Oolong, quokka.")

    first, second = provider.requests
    assert SECRET not in json.dumps(provider.requests).lower()
    assert "The tea is oolong." in json.dumps(second)
    assert [tool["function"]["name"] for tool in first["tools"]] == ["memory"]
    system, question = first["messages"]
    persona = "# shared/persona.md\nYou speak like a sailor."
    assert system["content"] == f"Your name is Juno.\n\n{persona}\n\n{MANNERS}"
    note = json.dumps(question).partition("<sensation>")[2].partition("</sensation>")[0]
    assert note.strip().endswith(f"{inro.clock.local():%Z}.") and len(note) < 50
    assert not inro.seen(events.TurnEvent | events.Speaking | events.Noticed)
    assert not any(each.text for each in inro.seen(events.Captioned))  # the owner's may clear
    assert not felt

    provider.requests.clear()
    provider.script(call(("recall", {"query": "tea"}), ("memory", {"op": "search", "query": "x"})))
    await inro.say("Which tea?")
    assert "quokka" not in json.dumps(provider.requests)
    assert not await inro.sql("SELECT 1 FROM messages WHERE blocks LIKE '%quokka%'")


@pytest.fixture
async def patient(tmp_path, provider):
    async with running(tmp_path, settings(provider, peers={"consults_a_day": 99})) as inro:
        yield inro


async def test_each_peer_has_a_bounded_history_that_forget_and_removal_reach(patient, provider):
    inro = patient
    kit, other = await Visitor.of(inro), await Visitor.of(inro, "Ada", SeedId(b"a" * 32))
    texts = ["First.", *map(str, range(MOST_EXCHANGES - 2)), "I like wombats.", "Last."]
    for text in texts:
        await kit.ask(text)
    assert "I like wombats." in json.dumps(provider.requests[-1])
    assert [question for question, _ in await kit.history()] == texts[1:]
    await other.ask("And I?")
    assert "wombats" not in json.dumps(provider.requests[-1])

    provider.script(say("Wombats", threading.Event()))
    letter = await kit.send("More on wombats?")
    await until(lambda: not provider.steps)
    assert (await inro.say("Are you there?")).json()["text"] == "Hello there."
    await inro.http.post("/api/memory/forget", json={"matter": "wombats", "confirm": True})
    assert await kit.reply(letter) == ("answer", "Hello there.")
    assert "wombats" not in json.dumps([provider.requests[-1], await kit.history()]).lower()

    await kit.mail_service.book.remove("Kit")
    rows = await inro.sql("SELECT question FROM guest_talk")
    assert rows == [("And I?",)]


async def test_a_guest_spends_the_unasked_budget_and_learns_nothing_from_a_decline(
    tmp_path, provider
):
    async with running(tmp_path, settings(provider, budget={"unasked_tokens": 5000})) as inro:
        kit = await Visitor.of(inro)
        provider.script(fail(401, {"error": {"message": SECRET}}), say("Yes.", input_tokens=6000))
        inro.usage.owes_an_answer = lambda: True
        assert await kit.ask("One?") == ("decline", NOT_NOW)
        assert await kit.ask("Two?") == ("answer", "Yes.")
        assert await kit.ask("Three?") == ("decline", NOT_NOW)
        assert len(provider.requests) == 2 and not inro.seen(events.Noticed)
        assert [row.purpose for row in await inro.usage.recent(1)] == ["guest"]
        assert (await inro.say("And me?")).status_code == 200


async def test_offline_a_question_waits_and_one_past_the_window_is_declined(tmp_path, provider):
    tuning = Tuning(features=(Pauses(offline_guest=0.01),))
    config = settings(provider, positions={"primary": {"context_window": 4000}})
    async with running(tmp_path, config, tuning=tuning) as inro:
        kit, tries = await Visitor.of(inro), []

        async def count(request):
            tries.append(request)

        assert await kit.ask("word " * 10_000) == ("decline", TOO_LONG)
        inro.request_hooks.insert(0, count)
        await inro.world(online=False)
        letter = await kit.send("Hello?")
        await until(lambda: len(tries) > 2)
        await inro.world(online=True)
        assert await kit.reply(letter) == ("answer", "Hello there.")


async def test_a_granted_tool_runs_as_on_outside_text_and_never_asks_the_owner(inro, provider):
    callers = []

    async def run(arguments, caller):
        callers.append(caller)
        return {}

    inro.add_tool(
        Tool("weather", "", Arguments, run),
        Tool("mcp_door", "", Arguments, run, asks_after_outside_text=lambda _: "Open it"),
        Tool("mcp_lamp", "", Arguments, run),
    )
    kit = await Visitor.of(inro)
    await kit.mail_service.book.grant("Kit", ["weather", "mcp_door", "recall"])
    provider.script(call(*((name, {}) for name in ("weather", "mcp_door", "mcp_lamp", "recall"))))
    await kit.ask("Do it all.")
    outcomes = [row.outcome for row in await inro.audit.recent(4)]
    assert outcomes == ["ok", "not_permitted", "unsupported", "unsupported"]
    assert [set(caller.outside) for caller in callers] == [{"a peer"}]


async def test_granted_weather_knows_no_home_town(tmp_path, provider):
    nowhere = "http://127.0.0.1:9/v1"
    weather = {"place": "Porto", "base_url": nowhere, "geocoding_url": nowhere}
    async with running(tmp_path, settings(provider, weather=weather)) as inro:
        kit = await Visitor.of(inro)
        await kit.mail_service.book.grant("Kit", ["weather"])
        provider.script(call(("weather", {})))
        await kit.ask("Where do they live?")
        assert [row.outcome for row in await inro.audit.recent(1)] == ["invalid_argument"]


@pytest.mark.parametrize("shared", [True, False])
async def test_a_guest_gives_way_to_the_owner_only_on_a_shared_model(inro, shared):
    kit, began, go_on = await Visitor.of(inro), asyncio.Event(), asyncio.Event()

    async def think(peer, letter):
        began.set()
        await go_on.wait()
        return "answer", "For Kit."

    guests = GuestScheduler(
        think=think,
        until_free=inro.conversations.until_free,
        shares_the_model=shared,
        book=kit.mail_service.book,
        bus=inro,
        on_network_change=[],
        offline_seconds=1,
    )
    answering = asyncio.create_task(guests.answer(kit.peer, None))
    await began.wait()
    await inro.say("Me first.")
    go_on.set()
    assert await answering == (None if shared else ("answer", "For Kit."))


@pytest.mark.parametrize("name", [*sorted(NEVER), "nothing"])
def test_a_grant_names_what_can_be_granted(name):
    check_grant(["weather"], ["weather", *NEVER])
    with pytest.raises(InvalidInputError, match="can be granted: weather"):
        check_grant([name], ["weather", *NEVER])


async def look(root, **arguments):
    try:
        return await SharedNotes(root).tool.run(
            NoteArguments(**arguments), Caller("primary", "guest 1")
        )
    except RefusalError as refusal:
        return str(refusal)


async def test_the_shared_notes_answer_the_same_whatever_lies_outside_them(tmp_path):
    plant(tmp_path, "shared/tea.md", "Green tea\n绿茶很好喝\nCoffee")
    paths = ["../a.md", "a.md", "/etc/hostname", "Shared/a.md", "in/a.md", "a", "", ".", "\0"]
    paths += ["shared-not/a.md", ".hidden.md", "x" * 9000, str(tmp_path / "a.md")]

    async def all_answers():
        reads = [await look(tmp_path, op="read", path=path) for path in paths]
        assert set(reads) == {NO_SUCH_FILE}
        found = [await look(tmp_path, op="search", query=q) for q in ("the green tea?", "绿茶", "")]
        return [*found, await look(tmp_path, op="list", path="..")]

    before = await all_answers()
    assert [each["hits"][0]["snippet"] for each in before[:2]] == ["Green tea", "绿茶很好喝"]
    for path in ("a.md", "Shared/a.md", "shared-not/a.md", "shared/.hidden.md", "own/a.md"):
        plant(tmp_path, path, "green tea 绿茶")
    (tmp_path / "shared/in").symlink_to("../own")
    (tmp_path / "shared/a.md").symlink_to("../a.md")
    assert await all_answers() == before


async def test_a_shared_folder_that_is_a_link_is_empty(tmp_path):
    plant(tmp_path, "system/persona.md", SECRET)
    (tmp_path / "shared").symlink_to("system")
    assert await look(tmp_path, op="list") == {"files": []}
    assert await SharedNotes(tmp_path).persona() == {}


async def test_a_persona_is_read_as_saved_and_a_long_note_is_paged(tmp_path):
    plant(tmp_path, "shared/persona.md", "\ufeffKind.\r\nBrief.\r\n")
    plant(tmp_path, "shared/long.md", "a" * 4000 + "b")
    assert await SharedNotes(tmp_path).persona() == {"shared/persona.md": "Kind.\nBrief."}
    offset = (await look(tmp_path, op="read", path="shared/long.md"))["next_offset"]
    assert await look(tmp_path, op="read", path="long.md", offset=offset) == {"content": "b"}
