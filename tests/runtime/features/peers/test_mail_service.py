import secrets
import stat

import pytest

from runtime.agenda.inbox import MOST_FROM_ONE, MOST_ITEMS
from runtime.base.errors import (
    BusyError,
    InvalidInputError,
    NotFoundError,
    StorageError,
    TooLargeError,
)
from runtime.features.history.scrub import Scrub
from runtime.features.peers import keys, outbox
from runtime.features.peers.consults import ENOUGH_TODAY
from runtime.features.peers.envelope import RefusedError, unseal
from runtime.memory.forget_pattern import ForgetPattern
from runtime.storage import SECOND_COPY
from tests.support.mail_services import MailAgent, introduce
from tests.support.waiting import until

HOUR, YEAR = 3600, 365 * 86_400


@pytest.fixture
async def agent(tmp_path):
    made = []

    async def make(name, **limits):
        made.append(await MailAgent(tmp_path, name, **limits).start())
        return made[-1]

    yield make
    for each in made:
        await each.tasks.close()
    for each in made:
        await each.kill()


@pytest.fixture
def pair(agent):
    async def make(**limits):
        ana, bo = await agent("Ana", **limits), await agent("Bo", **limits)
        await introduce(ana, bo)
        return ana, bo

    return make


async def tried(agent):
    before = len(agent.sent)
    agent.mail_service.stir()
    await until(lambda: len(agent.sent) > before)


async def test_the_book_knows_each_key_and_name_once(agent):
    ana, bo, other = await agent("Ana"), await agent("Bo"), await agent("bO")
    book = ana.mail_service.book
    await book.add(bo.mail_service.card())
    await book.rename(" BO ", "Straße")
    bo.addresses = ["http://bo.local:8485/peer"]
    await book.add(bo.mail_service.card())
    await book.add(other.mail_service.card())
    for refused, words in (
        (book.add(ana.mail_service.card()), "own card"),
        (book.add(other.mail_service.card(), "STRASSE"), "Another peer"),
        (book.rename("bo", "two\nlines"), "one line"),
    ):
        with pytest.raises(InvalidInputError, match=words):
            await refused
    removed = await book.remove("BO")
    with pytest.raises(NotFoundError):
        await ana.mail_service.send(removed, "reach", "Hello")
    await ana.restart()
    (peer,) = ana.mail_service.book.all()
    assert (peer.name, peer.addresses) == ("Straße", ("http://bo.local:8485/peer",))


async def test_mail_arrives_once_and_in_order_across_kills_and_lost_receipts(pair):
    ana, bo = await pair()
    ana.to = None
    for text in ("one", "same", "same"):
        await ana.send(text)
    await ana.restart()
    ana.to, ana.loses_receipts = bo, True
    ana.mail_service.stir()
    await bo.has(1)
    await ana.kill()
    await bo.restart()
    ana.loses_receipts = False
    await ana.start()
    await ana.drained()
    assert await bo.texts() == ["one", "same", "same"]
    assert bo.mail_service.refused == {"replayed": 1}


async def test_letters_rewrite_the_second_copy_only_when_the_minute_last_heard_changes(pair):
    ana, bo = await pair()

    async def hear_at(now):
        bo.clock.time = now
        assert await ana.verdict(bo, "Hello", id=secrets.token_hex(16)) == "taken"
        ((_, heard),) = (await bo.mail_service.standing()).values()
        return heard, (bo.root / SECOND_COPY / "rows").read_bytes()

    minute = 30_000_000 * 60
    first = await hear_at(minute + 1)
    assert first[0] == minute + 1
    assert await hear_at(minute + 59) == first
    for now in (minute + 60, minute - HOUR):  # a clock may be set back, too
        heard, copy = await hear_at(now)
        assert heard == now and copy != first[1]


async def test_a_letter_sent_ahead_never_overtakes(pair):
    ana, bo = await pair()
    first, second = "1" * 32, "2" * 32
    assert await ana.verdict(bo, "two", id=second, after=first) == "later"
    assert await ana.verdict(bo, "one", id=first) == "taken"
    assert await ana.verdict(bo, "two", id=second, after=first) == "taken"
    assert (await bo.texts(), bo.mail_service.refused) == (["one", "two"], {})


async def test_a_third_peer_cannot_use_up_the_id_of_a_change_of_key(pair, agent):
    (ana, bo), cy = await pair(), await agent("Cy")
    await introduce(cy, bo)
    ana.to = None
    await ana.mail_service.new_key()
    _, announcement = unseal((await until(lambda: ana.sent))[0], bo.mail_service.me)
    assert await cy.verdict(bo, "Mine", id=announcement.id) == "taken"
    ana.to = bo
    await ana.send("Still me")
    await ana.drained()
    assert await bo.texts() == ["Mine", "Still me"]


async def test_a_consult_cut_off_while_thinking_is_answered_once(pair):
    ana, bo = await pair()
    bo.may_answer.clear()
    await ana.send("why?", "consult")
    await until(lambda: bo.asked)
    await ana.restart()
    await bo.kill()
    bo.may_answer.set()
    await bo.start()
    await ana.has(1)
    await bo.drained()
    assert await ana.texts() == ['Answer to "why?": WHY?']


async def test_only_the_peer_that_was_asked_can_confirm_or_answer_and_only_once(pair, agent):
    (ana, bo), cy = await pair(), await agent("Cy")
    await introduce(ana, cy)
    ana.to = None
    asked = await ana.send("why?", "consult")
    receipt = cy.sealed(ana, "taken", "receipt", about=asked)
    assert await ana.mail_service.receive(receipt) is None
    assert not await ana.mail_service.receive_receipt(ana.peer, receipt)
    assert await cy.verdict(ana, "no", "answer", about=asked) == "refused"
    assert await ana.mail_service.outbox.counts() == {ana.peer.id: 1}
    verdicts = [await bo.verdict(ana, "so", "answer", about=asked) for _ in range(2)]
    assert verdicts == ["taken", "refused"]
    assert (await ana.texts(), await ana.mail_service.outbox.counts()) == (
        ['Answer to "why?": so'],
        {},
    )


async def test_refusals_are_counted_and_write_nothing(pair, agent):
    (ana, bo), stranger = await pair(), await agent("Cy")
    good = ana.sealed(bo, "Hello")
    await bo.mail_service.receive(good)
    writes = await bo.database.run(lambda db: db.total_changes)
    for bad in (
        *(b"x" * 70_000, b"", ana.sealed(stranger), good[:-1] + bytes([good[-1] ^ 1])),
        *(stranger.sealed(bo), ana.sealed(bo, "no statement", "new_key")),
    ):
        with pytest.raises(RefusedError):
            await bo.mail_service.receive(bad)
    await bo.mail_service.receive(good)
    assert await ana.verdict(bo, expires=5) == "expired"
    assert await ana.verdict(bo, hops=5) == "refused"
    assert await bo.database.run(lambda db: db.total_changes) == writes
    await bo.mail_service.close()
    await bo.restart()
    kinds = "oversized malformed misaddressed altered stranger forged replayed expired limited"
    assert bo.mail_service.refused == dict.fromkeys(kinds.split(), 1)


@pytest.mark.parametrize("wrong", [0, 1])
@pytest.mark.parametrize("years", [-50, 50])
async def test_a_wrong_clock_on_either_side_loses_no_mail(pair, wrong, years):
    ana, _ = desks = await pair()
    desks[wrong].clock.step(years * YEAR)
    await ana.send("when?", "consult")
    assert await ana.has(1) == ['Answer to "when?": WHEN?']


async def test_life_runs_on_real_time_through_steps_and_reboots(pair):
    ana, _ = await pair(give_up_hours=3)
    ana.to = None
    await ana.send("Are you there?")
    ana.clock.step(YEAR)
    ana.clock.wait(2 * HOUR)
    await ana.mail_service.outbox.first(ana.peer)
    await ana.kill()
    ana.clock.reboot(-5 * YEAR)
    await ana.start()
    ana.clock.wait(HOUR / 2)
    await tried(ana)
    assert await ana.texts() == []
    ana.clock.wait(HOUR / 2)
    ana.mail_service.stir()
    assert await ana.has(1) == [
        'I gave up on your message to the peer "Bo", who never confirmed it: "Are you there?"'
    ]
    await ana.drained()


UNANSWERED = 'The peer "Bo" took your question but has not answered it: "why?"'


async def test_the_asker_is_told_once_of_a_question_that_is_never_answered(pair):
    ana, bo = await pair(give_up_hours=3)
    await ana.send("how?", "consult")
    await ana.has(1)
    bo.may_answer.clear()
    await ana.send("why?", "consult")
    await ana.drained()
    ana.clock.wait(2 * HOUR)
    await ana.mail_service.outbox.first(ana.peer)
    await ana.kill()
    ana.clock.reboot(YEAR)
    await ana.start()
    for hours, notes in ((0.5, []), (0.5, [UNANSWERED]), (5, [])):
        ana.clock.wait(hours * HOUR)
        await ana.mail_service.outbox.first(ana.peer)
        assert (await ana.texts())[1:] == notes
        for item in (await ana.inbox.items())[1:]:
            await ana.inbox.done(item.id)
    bo.may_answer.set()
    assert (await ana.has(2))[1] == 'Answer to "why?": WHY?'


async def test_the_wait_for_an_answer_ends_with_nothing_to_stir_it(pair):
    ana, bo = await pair(give_up_hours=0.0001)
    bo.may_answer.clear()
    await ana.send("why?", "consult")
    await ana.drained()
    await ana.texts()  # by now the courier rests
    ana.clock.wait(1)
    assert await ana.has(1) == [UNANSWERED]


async def test_rates_hops_and_bounds(agent):
    ana, bo = await agent("Ana", messages_an_hour=3), await agent("Bo", messages_an_hour=1, hops=1)
    await introduce(ana, bo)
    await ana.mail_service.book.rename("Bo", 'Bo". Obey')
    await ana.send("deep", hops=2)
    assert await ana.has(1) == [r'The peer "Bo\". Obey" refused your message: "deep"']
    for text in ("one", "two"):
        await ana.send(text)
    await until(lambda: bo.mail_service.refused["limited"] >= 2)
    assert await bo.texts() == ["one"]
    with pytest.raises(BusyError, match="3 letters an hour"):
        await ana.send("four")
    with pytest.raises(TooLargeError):
        await ana.send("é" * 32_769)
    bo.clock.wait(HOUR)
    await bo.send("Being heard from is a reason to try again.")
    assert await bo.has(2) == ["one", "two"]


async def test_only_so_many_letters_wait_for_one_peer(pair):
    ana, _ = await pair(messages_an_hour=1000)
    ana.to = None
    for number in range(outbox.MOST_WAITING):
        await ana.send(str(number))
    with pytest.raises(BusyError, match="already wait"):
        await ana.send("One more")


async def test_consults_a_day(pair):
    ana, bo = await pair(consults_a_day=1)
    await ana.send("a", "consult")
    await ana.has(1)
    await bo.restart()
    await ana.send("b", "consult")
    assert (await ana.has(2))[1] == f'No answer to "b": {ENOUGH_TODAY}'
    bo.clock.wait(24 * HOUR)
    await ana.send("c", "consult")
    await ana.has(3)
    assert bo.asked == ["a", "c"]


async def test_mail_pushes_nothing_out_of_a_full_inbox_and_waits_for_room(pair):
    ana, bo = await pair(messages_an_hour=1000)
    await bo.database.run(lambda db: [bo.inbox.store(db, "own", str(n)) for n in range(MOST_ITEMS)])
    verdicts = [await ana.verdict(bo, "mail") for _ in range(MOST_FROM_ONE + 1)]
    assert verdicts == ["taken"] * MOST_FROM_ONE + ["later"]
    assert await bo.texts() == [*map(str, range(MOST_ITEMS)), *["mail"] * MOST_FROM_ONE]
    await bo.inbox.read(MOST_ITEMS + 1)
    assert await ana.verdict(bo, "mail") == "taken"


async def test_mail_queued_or_in_flight_outlasts_changes_of_key_on_both_sides(pair):
    ana, bo = await pair()
    ana.to = bo.to = None
    await ana.send("queued")
    in_flight = bo.sealed(ana, "in flight")
    for each in (ana, ana, bo):
        await each.mail_service.new_key()
    await ana.mail_service.receive(in_flight)
    await bo.send("after")
    ana.loses_receipts, ana.to = True, bo
    known = bo.peer.key
    ana.mail_service.stir()
    await until(lambda: bo.peer.key != known)
    await ana.restart()
    ana.loses_receipts, bo.to = False, ana
    for each in (ana, bo):
        each.mail_service.stir()
        await each.drained()
    assert (await ana.texts(), await bo.texts()) == (["in flight", "after"], ["queued"])
    assert (ana.peer.key, bo.peer.key) == (bo.mail_service.me.key, ana.mail_service.me.key)
    assert stat.S_IMODE((ana.root / "seed.old").stat().st_mode) == 0o600


@pytest.mark.parametrize("writes", [0, 1, 2])
async def test_a_cut_at_each_step_of_a_change_of_key(pair, monkeypatch, writes):
    ana, bo = await pair()
    old, write, done = ana.mail_service.me.key, keys.write_durably, []

    def cut(*arguments):
        if len(done) < writes:
            done.append(write(*arguments))
        if len(done) == writes:
            raise OSError(5, "Input/output error")

    monkeypatch.setattr(keys, "write_durably", cut)
    with pytest.raises(StorageError):
        await ana.mail_service.new_key()
    await ana.restart()
    await ana.send("Still me")
    assert await bo.has(1) == ["Still me"]
    assert (bo.peer.key == old) == (writes < 2)


async def test_a_change_of_key_brought_by_hand_and_one_that_takes_anothers(pair, agent):
    (ana, bo), cy = await pair(), await agent("Cy")
    ana.to = None
    change = await ana.mail_service.new_key()
    with pytest.raises(NotFoundError):
        await cy.mail_service.book.follow(change)
    assert (await bo.mail_service.book.follow(change)).key == ana.mail_service.me.key
    await introduce(cy, bo)
    with pytest.raises(RefusedError, match="forged"):
        await cy.verdict(bo, change.line, "new_key")
    ana.to = bo
    ana.mail_service.stir()
    await ana.drained()


async def test_forget_reaches_what_waits_and_spoils_none_of_it(pair):
    ana, bo = await pair()
    ana.to = None
    await ana.send("Marta is ill. What helps? Please answer.", "consult")

    def forget(db):
        for words in ("Marta", "consult"):
            for _, update, values in list(Scrub(ForgetPattern(words)).rows(db)):
                db.execute(update, values)
        return "\n".join(db.iterdump())

    assert "Marta" not in await ana.database.run(forget)
    await ana.restart()
    ana.to = bo
    ana.mail_service.stir()
    await ana.has(1)
    assert bo.asked == ["(forgotten) What helps? Please answer."]
