"""Settings on a phone: finding a card, keeping what works, and the controls that a shell had."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, REFUSED, panel
from tests.support.daemon import Daemon, settings
from tests.support.fake_home import fake_home
from tests.support.fake_provider import FakeProvider, fail
from tests.support.fake_speech import FakeSpeech
from tests.support.fake_telegram import FakeTelegram
from tests.support.fake_web import KEY
from tests.support.settings_page import card_of, check_on_phones, fixed_port, press

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def services():
    with FakeProvider() as provider, FakeSpeech() as speech, FakeTelegram() as telegram:
        yield provider, speech, telegram


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, services):
    provider, speech, telegram = services
    config = settings(provider, speech, server=fixed_port(), telegram=telegram.config)
    config["positions"]["subconscious"] = {"model": "fake-small"}
    with Daemon(tmp_path_factory.mktemp("settings"), config) as daemon:
        yield daemon


@pytest.fixture
def page(browser, daemon):
    with panel(browser, daemon, "settings", PHONE, allow=[REFUSED]) as page:
        yield page


def saved(daemon):
    return tomllib.loads(daemon.config.read_text())


def test_the_index_has_every_card_and_no_change_is_dropped_unasked(page, daemon):
    index = page.get_by_role("navigation", name="Index of settings")
    titles = page.locator("main .card h2:visible").all_inner_texts()
    expect(index.get_by_role("link")).to_have_text(titles)
    expect(page.get_by_text("could not be shown")).to_have_count(0)
    check_on_phones(page, "settings-index")

    town, talk = page.get_by_label("Home town"), page.locator("#rail").get_by_role("link").first
    town.fill("Porto")
    index.get_by_role("link", name="Sound").click()
    expect(card_of(page, "sound")).to_be_in_viewport()
    page.get_by_label("Volume").fill("35")
    expect(card_of(page, "sound")).to_contain_text("Saved")
    assert daemon.http.get("/api/preferences").json()["volume"] == 35

    talk.click()
    expect(page.get_by_role("dialog")).to_contain_text("not saved: Weather.")
    page.get_by_role("button", name="Cancel").click()
    expect(town).to_have_value("Porto")
    assert "#/settings" in page.url
    talk.click()
    page.get_by_role("button", name="Leave").click()
    expect(page.locator("main[data-page=talk]")).to_be_visible()


def test_what_fails_its_trial_is_never_saved(page, daemon, services, dead_end):
    provider, speech, _telegram = services
    before = daemon.config.read_text()
    thinking, positions, voice, bot = (
        card_of(page, name) for name in ("provider", "positions", "voice", "telegram")
    )
    thinking.get_by_label("API key", exact=True).fill("wrong")
    for _again in range(2):
        provider.script(fail(401), fail(401))
        press(thinking, "Save", "refused my key")
    thinking.get_by_label("Address").fill(f"{dead_end}/v1")
    press(thinking, "Save", "can't reach")
    provider.script(fail(404, {"error": {"message": "No such model"}}))
    positions.get_by_role("group", name="Subconscious").get_by_label("Model").fill("typo")
    press(positions, "Save", "isn't there")
    bot.get_by_label("Bot token", exact=True).fill("1:wrong")
    press(bot, "Save", "refused the token")

    voice.get_by_text("Listening: ").click()
    voice.get_by_role("group", name="Listening").get_by_label("Key", exact=True).fill("wrong")
    speech.fail_with = 401
    press(voice, "Save", "listen with refused my key")
    speech.fail_with = None
    assert daemon.config.read_text() == before

    provider.script(fail(404, {"error": {"message": "No such model"}}))
    model = positions.get_by_role("group", name="Subconscious").get_by_label("Model")
    model.fill("asleep")
    expect(positions.get_by_role("button", name="Use it anyway")).to_have_count(0)
    press(positions, "Save", "isn't there")
    press(positions, "Use it anyway", "did not work when it was tried")
    assert saved(daemon)["positions"]["subconscious"]["model"] == "asleep"
    press(card_of(page, "sign-ins"), "Link for another browser", f"{daemon.state.daemon_url()}/#")
    check_on_phones(page, "settings-link")


def test_a_voice_is_chosen_from_a_list_and_heard_first(page, daemon, services):
    speech, voice = services[1], card_of(page, "voice")
    speech.voices = {"fake": "en", "bella": "en"}
    voice.get_by_text("Speaking: ").click()
    voice.get_by_label("Voice", exact=True).select_option("bella")
    press(voice, "Play a sample", "how it sounds")
    assert speech.requests[-1]["voice"] == "bella" and "I am Juno" in speech.spoken[-1]
    assert saved(daemon)["voice"]["tts"]["voice"] == "fake"
    check_on_phones(page, "settings-voice")
    press(voice, "Save", "in effect")
    assert saved(daemon)["voice"]["tts"]["voice"] == "bella"


def test_an_mcp_server_gets_its_tools_and_telegram_is_turned_off(page, daemon):
    card = card_of(page, "mcp")
    with fake_home() as home:
        card.get_by_label("address").fill(f"{home.url}/api/mcp")
        card.get_by_label("Call it").fill("My House")
        press(card, "Save", "Nothing is saved")
        card.get_by_label("Key, if it has one", exact=True).fill(KEY)
        press(card, "Save", "in effect")
        card.get_by_label("GetLiveContext").select_option("free")
        card.get_by_label("HassTurnOn").select_option("asks")
        press(card, "Save", "in effect")
        expect(card).to_contain_text("Tools in use: 2 of 9")
    server = saved(daemon)["mcp"]["my-house"]
    assert server["allow"] == ["HassTurnOn", "GetLiveContext"]
    assert server["without_consent"] == ["GetLiveContext"]

    page.get_by_role("button", name="Turn Telegram off").click()
    page.get_by_role("dialog").get_by_role("button", name="Turn off").click()
    expect(card_of(page, "telegram")).to_contain_text("in effect")
    assert "telegram" not in saved(daemon)


def test_the_doctor_leads_to_the_control_and_its_report_is_saved(page, daemon, services):
    doctor, speech = card_of(page, "doctor"), services[1]
    speech.fail_with = 401
    press(doctor, "Run the doctor", "Things to see to")
    speech.fail_with = None
    check_on_phones(page, "settings-doctor")
    with page.expect_download() as download:
        press(doctor, "Save the report", "in your downloads")
    report = download.value.path().read_text()
    assert "refused the key" in report and daemon.state.token() not in report
    doctor.get_by_role("link", name="voice's settings").first.click()
    expect(card_of(page, "voice")).to_be_in_viewport()


def test_the_background_follows_the_provider_and_the_rest_needs_no_wizard(page, daemon):
    with FakeProvider() as other:
        card = card_of(page, "provider")
        card.get_by_label("Provider", exact=True).select_option("other")
        card.get_by_label("Address").fill(other.url)
        press(card, "Save", "in effect")
        assert {each["model"] for each in other.requests} == {"fake-model"}
    assert "model" not in saved(daemon)["positions"]["subconscious"]
    subconscious = card_of(page, "positions").get_by_role("group", name="Subconscious")
    expect(subconscious.get_by_label("Model")).to_have_value("")

    card_of(page, "wake-word").get_by_label("Phrase").select_option("okay_nabu")
    press(card_of(page, "wake-word"), "Save", "in effect")
    assert saved(daemon)["voice"]["wake_word"] == "okay_nabu"

    card = card_of(page, "identity")
    card.get_by_label("Name").fill("Mira")
    card.get_by_label("Language").select_option("de")
    card.get_by_label("Time zone").select_option("Europe/Berlin")
    card.get_by_role("button", name="Save").click()
    expect(page).to_have_title(re.compile("Mira"))
    assert saved(daemon)["agent"] == {"name": "Mira", "language": "de", "timezone": "Europe/Berlin"}
