"""The panel's Settings and Peers pages in a real Chromium."""

import socket
import tarfile
import tomllib

import pytest
from playwright.sync_api import expect

from runtime.peers.cards import Card
from runtime.peers.seed_id import SeedId, glyphs
from tests.support.browser import LAPTOP, PHONE, REFUSED, check, chromium, panel
from tests.support.daemon import Daemon, settings
from tests.support.fake_provider import FakeProvider

pytestmark = pytest.mark.browser

KEY = "a-key-that-is-never-shown"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:  # a restart must keep the port
        listen = f"127.0.0.1:{free.getsockname()[1]}"
    with FakeProvider() as provider:
        config = settings(provider, server={"listen": listen})
        with Daemon(tmp_path_factory.mktemp("settings"), config) as daemon:
            yield daemon


def press(card, button, outcome):
    card.get_by_role("button", name=button, exact=True).click()
    expect(card.get_by_role("status").last).to_contain_text(outcome)


def test_saves_outlast_the_restart_and_a_key_is_never_read_back(browser, daemon):
    with panel(browser, daemon, "settings", allow=[REFUSED]) as page:
        provider, positions, budget, voice = (
            page.get_by_role("form", name=name)
            for name in ("Provider", "by position", "Budget", "Voice")
        )
        for size in (PHONE, LAPTOP):
            page.set_viewport_size(size)
            check(page, "settings")
        budget.get_by_label("Dollars", exact=True).fill("2.5")
        provider.get_by_label("API key", exact=True).fill(KEY)
        press(provider, "Save", "in effect")
        expect(provider.get_by_role("button", name="Save")).to_be_focused()
        expect(provider.get_by_placeholder("Saved")).to_have_value("")
        press(budget, "Save", "in effect")
        positions.get_by_role("group", name="Archivist").get_by_label("Model").fill("small")
        press(positions, "Save", "in effect")
        voice.get_by_text("Speaking: none").click()
        speaking = voice.get_by_role("group", name="Speaking", exact=True)
        speaking.get_by_label("Service").select_option("elevenlabs")
        speaking.get_by_label("Key", exact=True).fill(KEY)
        speaking.get_by_label("Voice").fill("a-voice")
        # The service is at its real address, so this save is read and not passed on.
        page.route("**/api/settings", lambda route: route.abort())
        with page.expect_request("**/api/settings") as asked:
            press(voice, "Save", "does not answer")
        assert asked.value.post_data_json["changes"] == {
            "voice.tts.provider": "elevenlabs",
            "voice.tts.api_key": KEY,
            "voice.tts.voice": "a-voice",
        }
        saved = tomllib.loads(daemon.config.read_text())
        assert saved["budget"] == {"dollars": 2.5} and saved["providers"]["main"]["api_key"] == KEY
        assert saved["positions"]["archivist"] == {"enabled": False, "model": "small"}
        assert KEY not in page.content()
        expect(page.locator("#banner")).to_be_empty()


def test_the_pin_sign_ins_wifi_and_backup(browser, daemon):
    code = daemon.cli("link").stdout.split("#")[1].split()[0]
    daemon.http.post("/api/sign-in", headers={"Authorization": f"Bearer {code}"})
    with panel(browser, daemon, "settings", PHONE) as page:
        pin, sign_ins, wifi, backup = (
            page.get_by_role("form", name=name) for name in ("PIN", "Sign-ins", "Wi-Fi", "Backup")
        )
        pin.get_by_label("New PIN", exact=True).fill("2468")
        press(pin, "Set the PIN", "The PIN is set")
        assert daemon.http.get("/api/pin").json()["set"]
        press(pin, "Lift the PIN", "lifted")
        sign_ins.get_by_role("button", name="Revoke").click()
        expect(sign_ins.get_by_role("listitem")).to_have_text("None.")
        wifi.get_by_label("open").first.check()
        press(wifi, "Join", "Joined")
        with page.expect_download() as plain:
            press(backup, "Download", ".tar.gz is in")
        assert tarfile.is_tarfile(plain.value.path())
        backup.get_by_label("Passphrase (optional)", exact=True).fill("a few words")
        press(backup, "Download", "differ")
        backup.get_by_label("Once more", exact=True).fill("a few words")
        press(backup, "Download", ".sealed is in")


def test_a_peer_is_added_renamed_and_removed_and_its_name_stays_text(browser, daemon):
    name, key = "<b>Ada</b>", SeedId(bytes(range(32))).key
    daemon.http.post("/peer", content=b"not an envelope")
    with panel(browser, daemon, "peers", allow=[REFUSED]) as page:
        adding, known, own, refused = (
            page.get_by_role("form", name=name) for name in ("Add", "Known", "Juno", "Refused")
        )
        expect(own.get_by_role("img")).not_to_have_js_property("naturalWidth", 0)
        expect(refused.locator("b")).to_have_text("1")
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        press(own, "Copy the card", "Copied")
        adding.get_by_label("Its card").fill(page.evaluate("navigator.clipboard.readText()"))
        press(adding, "Add", "own card")
        adding.get_by_label("Its card").fill(Card(key, name).line)
        press(adding, "Add", "Added")
        expect(known.locator("b, .glyphs")).to_have_text([name, glyphs(key)])
        for size in (PHONE, LAPTOP):
            page.set_viewport_size(size)
            check(page, "peers")
        known.get_by_role("button", name="Rename").click()
        page.keyboard.type("Ada\n")
        known.get_by_role("button", name="Remove Ada").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(known).to_contain_text("None yet")
