"""Each source on a board dies and returns. The loss is shown, talk goes on, and it works again."""

import asyncio
import shutil
import time
from contextlib import contextmanager

import pytest

from device.gestures import HOLD_SECONDS
from device.senses.bearer import NM
from tests.device.senses.test_bearer import join_wifi
from tests.soak.real_board import PERCENT
from tests.soak.rig import Agent, Model, check_flat, eventually
from tests.support.fake_speech import FakeSpeech
from tests.support.private_bus import private_bus
from tests.support.sound_cards import Cards
from tests.support.talking import WORDS

BOARD = """name = "mine"
buttons.talk.pin = 5
display = { chip = "ssd1351", width = 128, height = 128, spi = { dc = 24 }, reset = 25 }
haptics = { kind = "drv2605l", motor = "erm" }
battery = { kind = "pisugar3" }
"""
NAMES = ("battery", "bearer", "usb", "microphone", "speaker", "screen", "button", "motor", "dbus")


class Outages:
    """Each of NAMES is a context in which that source is dead."""

    def __init__(self, agent, folder, bus, wait, cards, speech):
        self.agent, self.bus, self.wait, self.cards, self.speech = agent, bus, wait, cards, speech
        self.controller, self.card = folder / "udc/20980000.usb", 1

    @contextmanager
    def battery(self):
        self.agent.probe("wire", part="battery", connected=False)
        self.shows("power", "percent", None)
        yield
        self.agent.probe("wire", part="battery", connected=True)
        self.shows("power", "percent", PERCENT)

    @contextmanager
    def bearer(self):
        self.bus.stop_service(NM)
        self.shows("bearer", "name", None)
        yield
        self.start_network()

    @contextmanager
    def dbus(self):
        self.wait(self.stop_bus())
        self.shows("bearer", "name", None)
        yield
        self.bus.start()
        self.start_network()

    @contextmanager
    def usb(self):
        shutil.rmtree(self.controller)
        self.shows("usb", "gadget", "absent")
        yield
        self.add_controller()

    @contextmanager
    def microphone(self):
        """Pulled while it records."""
        self.record()
        with self.no_card("microphone"):
            self.agent.probe("button", down=False)
            yield

    @contextmanager
    def speaker(self):
        """Pulled while it speaks."""
        self.speech.seconds = 3
        self.converse()
        self.speech.seconds = 0.1
        with self.no_card("speaker"):
            yield

    @contextmanager
    def button(self):
        """A line that sticks: a pin has no other way to show that it is broken."""
        self.record()
        yield
        self.agent.probe("button", down=False)
        self.converse()

    def screen(self):
        return self.unwired("screen")

    def motor(self):
        return self.unwired("motor")

    @contextmanager
    def unwired(self, part):
        def stirred():
            return self.agent.probe("stir")[part]

        self.agent.probe("wire", part=part, connected=False)
        eventually(lambda: stirred() >= 0 and part in self.missing(), f"word of the {part}")
        yield
        before = stirred()
        self.agent.probe("wire", part=part, connected=True)
        eventually(lambda: stirred() > before and part not in self.missing(), f"the {part}")

    @contextmanager
    def no_card(self, part):
        self.cards.pull(self.card)
        eventually(lambda: part in self.missing(), f"word of the {part}")
        eventually(lambda: not self.cards.alive("arecord") + self.cards.alive("aplay"), "quiet")
        yield
        self.card = self.card % 3 + 1
        self.cards.plug(self.card)
        assert part not in self.missing()
        self.converse()

    def record(self):
        self.agent.probe("button", down=True)
        eventually(lambda: self.cards.alive("arecord"), "the recording")
        time.sleep(HOLD_SECONDS + 1)  # a hold, with time for the words

    def talk(self):
        """Hold the button and speak, again if need be, until the reply is being spoken."""
        agent, spoken = self.agent, len(self.speech.spoken)

        def is_answered():
            self.record()
            agent.probe("button", down=False)
            return any(
                time.sleep(0.1) or "Very well." in self.speech.spoken[spoken:] for _ in range(50)
            )

        eventually(is_answered, "a spoken answer")

    def converse(self):
        played = len(self.played())
        self.talk()
        eventually(lambda: any(self.played()[played:]), "sound from the speaker")

    async def stop_bus(self):
        self.bus.stop()  # on the loop of its own client

    def played(self):
        return (self.cards.folder / "played").read_bytes()

    def start_network(self):
        self.wait(self.bus.start_service(NM))
        self.wait(join_wifi(self.bus))
        self.shows("bearer", "name", "Café")

    def add_controller(self):
        self.controller.mkdir(parents=True)
        (self.controller / "state").write_text("configured\n")
        (self.controller / "function").write_text("inro\n")
        self.shows("usb", "gadget", "configured")

    def missing(self):
        return self.agent.get("/api/body")["device"]["missing"]

    def shows(self, section, field, value):
        def is_shown():
            return self.agent.get("/api/body")[section].get(field) == value

        eventually(is_shown, f"{section} with {field} {value}")


def go_through(outages, random, rounds):
    agent, counts = outages.agent, []
    outages.start_network()
    outages.add_controller()
    outages.converse()
    for _ in range(rounds):
        for name in random.sample(NAMES, len(NAMES)):
            with getattr(outages, name)():
                body = {"text": f"How is it with no {name}?", "interrupt": True}
                answer = agent.http.post("/api/conversations/typed/messages", json=body)
                assert answer.is_success, f"{name}: {answer.text}"
        counts.append(agent.at_rest())
    assert set(outages.missing()) <= {"gadget"}
    return check_flat(counts[0], counts[-1]) if rounds > 1 else {}


def run(folder, random, sizes):
    (folder / "mine.toml").write_text(BOARD)

    async def with_a_bus(model, speech, cards):
        loop = asyncio.get_running_loop()

        def wait(work):
            return asyncio.run_coroutine_threadsafe(work, loop).result()

        async with private_bus() as bus:
            sections = {"board": {"profile": "mine.toml"}, "server": {"usb": False}}
            sections |= {"wifi": {"hotspot": False}, "speech": speech}
            environment = {"DBUS_SYSTEM_BUS_ADDRESS": bus.address}
            with Agent(folder, model, "tests.soak.real_board", environment, **sections) as agent:
                outages = Outages(agent, folder, bus, wait, cards, speech)
                return await asyncio.to_thread(go_through, outages, random, sizes["outages"])

    with Model() as model, FakeSpeech() as speech, pytest.MonkeyPatch.context() as patch:
        cards = Cards(folder, patch)
        cards.plug(1)
        cards.use_stand_ins(WORDS * 2)
        flat = asyncio.run(with_a_bus(model, speech, cards))
    rows = {f"{name}, first round -> last": flat[name] for name in flat}
    return {"sources": ", ".join(NAMES), "deaths and returns of each": sizes["outages"]} | rows
