"""The panel's Settings and Peers pages in a real Chromium."""

import sys
import tarfile
import tomllib

import httpx
import pytest
from playwright.sync_api import expect

from runtime.features.peers.cards import Card
from runtime.features.peers.seed_id import SeedId, glyphs
from tests.support.browser import LAPTOP, MARKUP, PHONE, REFUSED, check, panel, visit
from tests.support.daemon import MAIN, Daemon, settings
from tests.support.fake_provider import FakeProvider
from tests.support.fake_speech import FakeSpeech
from tests.support.fake_telegram import FakeTelegram
from tests.support.ports import free_port
from tests.support.settings_page import press
from tests.support.waiting import wait_until

pytestmark = pytest.mark.browser

KEY = "a-key-that-is-never-shown"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with FakeProvider() as provider:  # a restart must keep the port
        config = settings(provider, server={"listen": f"127.0.0.1:{free_port()}"})
        with Daemon(tmp_path_factory.mktemp("settings"), config) as daemon:
            yield daemon


def test_saves_outlast_the_restart_and_a_key_is_never_read_back(browser, daemon):
    with panel(browser, daemon, "settings", allow=[REFUSED]) as page:
        provider, positions, budget = (
            page.get_by_role("form", name=name) for name in ("Provider", "by position", "Budget")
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
        page.get_by_role("button", name="Undo").click()
        expect(known).to_contain_text("Ada")
        daemon.http.delete("/api/peers/Ada").raise_for_status()


def test_quiet_hours_the_voice_and_the_network_switch_take_effect(browser, tmp_path):
    port = free_port()
    loopback_as_the_network = (
        f"from runtime.http import listeners as it; it.ANY, it.PORTS = '127.0.0.2', ({port},)\n"
        "from runtime.cli.main import main; main()"
    )
    command, elsewhere = (sys.executable, "-c", loopback_as_the_network), f"http://127.0.0.2:{port}"
    with FakeProvider() as provider, FakeSpeech() as speech:
        config = settings(provider, speech, server={"listen": f"127.0.0.1:{free_port()}"})
        with (
            Daemon(tmp_path, config, command) as daemon,
            panel(browser, daemon, "settings", PHONE, allow=[REFUSED]) as page,
        ):
            quiet, voice, network = (
                page.get_by_role("form", name=name) for name in ("Quiet", "Voice", "Local network")
            )
            quiet.get_by_label("Quiet from").select_option("00:00")
            quiet.get_by_label("unasked").uncheck()
            press(quiet, "Save", "in effect")
            effective = daemon.http.get("/api/settings").json()["effective"]
            assert (effective["outreach.quiet_from"], effective["outreach.enabled"]) == (0, False)
            expect(quiet.get_by_label("Quiet from")).to_have_value("0")

            voice.get_by_text("Speaking: ").click()
            voice.get_by_label("The voice's name").fill("another")  # its server lists none
            press(voice, "Save", "in effect")
            daemon.http.post(f"{MAIN}/messages", json={"text": "Hi", "aloud": True})
            wait_until(lambda: "another" in str(speech.requests))

            network.get_by_role("checkbox").check()
            press(network, "Save", "in effect")
            assert httpx.get(f"{elsewhere}/healthz", trust_env=False).status_code == 200
            network.get_by_role("checkbox").uncheck()
            press(network, "Save", "in effect")
            with pytest.raises(httpx.ConnectError):
                httpx.get(elsewhere, trust_env=False)


def test_telegram_is_paired_a_peer_is_lent_a_tool_and_a_server_shows_its_fault(browser, tmp_path):
    failing = {"command": ["sh", "-c", 'echo "$0" >&2', MARKUP], "allow": ["*"]}
    with FakeProvider() as provider, FakeTelegram() as telegram:
        tools = {"search": {"base_url": provider.url}, "mcp": {"home": failing}}
        bot, server = telegram.config | {"api_key": "1:old"}, {"listen": f"127.0.0.1:{free_port()}"}
        with (
            Daemon(tmp_path, settings(provider, telegram=bot, server=server, **tools)) as daemon,
            panel(browser, daemon, "settings", PHONE, allow=[REFUSED]) as page,
        ):
            card = page.get_by_role("form", name="Telegram")
            card.get_by_label("Bot token", exact=True).fill(telegram.token)
            press(card, "Save", "in effect")
            card.get_by_role("button", name="Pair Telegram").click()
            code = card.get_by_role("link").get_attribute("href").partition("start=")[2]
            check(page, "settings-telegram")
            telegram.write(code)
            expect(card).to_contain_text("Paired with Ada")
            card.get_by_role("button", name="Unpair Telegram").click()
            page.get_by_role("dialog").get_by_role("button", name="Unpair").click()
            expect(card).to_contain_text("Not paired")

            peer = Card(SeedId(bytes(range(32))).key, "Ada")
            daemon.http.post("/api/peers", json={"card": peer.line}).raise_for_status()
            visit(page, "peers")
            page.get_by_text("Tools for its questions: none").click()
            page.get_by_label("web_search").check()
            page.get_by_role("button", name="Save the tools of Ada").click()
            expect(page.get_by_text("Tools for its questions: 1")).to_be_visible()
            assert daemon.http.get("/api/peers").json()["peers"][0]["tools"] == ["web_search"]
            check(page, "peers-tools")

            visit(page, "tools")
            expect(page.get_by_role("listitem").filter(has_text="not running")).to_contain_text(
                MARKUP
            )
            check(page, "tools-mcp")


@pytest.mark.parametrize("body", ["<h1>Bad Gateway</h1>", "", "null", '{"error": "upstream"}'])
def test_an_error_that_is_not_inros_is_told_by_its_status(browser, daemon, body):
    with panel(browser, daemon, "settings", allow=[REFUSED]) as page:
        page.get_by_label("New PIN", exact=True).fill("2468")
        page.route("**/api/pin", lambda route: route.fulfill(status=502, body=body))
        press(page.get_by_role("form", name="PIN"), "Set the PIN", "with HTTP status 502")
