"""Talk does what it shows, on a phone with a slow link."""

import io
import json
from urllib.parse import urljoin

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import PHONE, REFUSED, check_phones, panel, slow_down, visit
from tests.support.daemon import Daemon, settings
from tests.support.fake_provider import FakeProvider, call, fail, say
from tests.support.waiting import wait_until

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def provider():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, provider):
    config = settings(provider, positions={"primary": {"images": False}})
    with Daemon(tmp_path_factory.mktemp("honesty"), config) as daemon:
        yield daemon


def send(page, text):
    page.get_by_label("Type a message").fill(text)
    press(page, "Send")
    expect(page.locator("#text")).to_have_value("")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def press_talk(page, milliseconds):
    """Within the page, since a busy test could not time it."""
    page.evaluate(
        """async (ms) => {
          const key = (type) => document.body.dispatchEvent(
            new KeyboardEvent(type, { key: " ", bubbles: true }));
          key("keydown");
          if (ms) await new Promise((done) => setTimeout(done, ms));
          key("keyup");
        }""",
        milliseconds,
    )


def test_a_late_tap_is_a_no_and_a_yes_to_a_restart_is_done(browser, daemon, provider):
    provider.script(call(("body", {"op": "power", "value": "off"})), say("Staying on."))
    with panel(browser, daemon, "talk/consent", PHONE, allow=[REFUSED]) as page:
        slow_down(page, 400)
        send(page, "Power off")
        expect(page.locator("#asking")).to_contain_text("It waits two minutes.")
        check_phones(page, "asking")
        page.get_by_role("link", name="Show the button").click()
        check_phones(page, "asking-button", in_view=page.locator("#talk"))
        press_talk(page, 0)
        expect(page.locator(".agent")).to_have_text("Staying on.")
        expect(page.locator(".fold.tools .chip")).to_have_text("refused")

        provider.script(call(("body", {"op": "power", "value": "reboot"})))
        press(page, "Show the handheld")
        send(page, "Restart")
        expect(page.locator("#asking")).to_contain_text("It waits two minutes.")
        press_talk(page, 1000)
        wait_until(lambda: "has started again" in daemon.output, 60)
        expect(page.locator(".fold.tools .chip")).to_have_text(["refused", "done"])
        expect(page.locator("#asking")).to_be_empty()
        visit(page, "tools")
        expect(page.locator(".calls .chip")).to_have_text(["Ok", "Not permitted"])
        expect(page.locator(".calls .reason")).to_contain_text("You said no")


def test_what_has_no_answer_says_why_and_is_retried_or_withdrawn(browser, daemon, provider):
    with panel(browser, daemon, "talk/waiting", PHONE, allow=[REFUSED]) as page:
        daemon.http.put("/api/sim/world", json={"online": False})
        for text in ("First", "Second"):
            send(page, text)
            expect(page.locator(".message", has_text=text)).to_contain_text("Not answered yet")
        page.get_by_role("button", name="Withdraw").last.click()
        expect(page.locator(".standing")).to_have_text(
            ["Not answered yet.RetryWithdraw", "Withdrawn"]
        )
        check_phones(page, "offline")
        press(page, "Start afresh")
        expect(page.get_by_role("dialog")).to_contain_text(
            "no answer yet: 1. They will be withdrawn"
        )
        press(page, "Cancel")
        daemon.http.put("/api/sim/world", json={"online": True})
        expect(page.locator(".agent")).to_have_text("Hello there.")
        expect(page.locator(".fault")).to_have_count(0)
        expect(page.get_by_text("could not reach you")).to_be_hidden()

        provider.script(fail(401), fail(401))
        for text in ("Third", "Fourth"):
            send(page, text)
            expect(page.locator(".message", has_text=text)).to_contain_text("Not answered yet")
        page.reload()
        expect(page.locator(".fault")).to_contain_text("refused my key")
        expect(page.locator(".fault a")).to_have_attribute("href", "#/settings/provider")
        check_phones(page, "refused-key")
        page.get_by_role("button", name="Withdraw").first.click()
        expect(page.get_by_text("Withdrawn", exact=True)).to_have_count(2)
        press(page, "Retry")
        expect(page.locator(".agent")).to_have_count(2)
        expect(page.locator(".fault")).to_have_count(0)
        sent = json.dumps(provider.requests[-1])
        assert [it for it in ("First", "Second", "Third", "Fourth") if it in sent] == [
            "First",
            "Fourth",
        ]


def test_a_draft_stays_a_lost_reply_doubles_nothing_and_a_blind_model_is_named(browser, daemon):
    Image.new("RGB", (200, 100), "teal").save(photo := io.BytesIO(), "PNG")

    def lose_the_reply(route):
        daemon.http.post(route.request.url, json=route.request.post_data_json)
        route.abort()

    with panel(browser, daemon, "talk/once", PHONE, allow=[REFUSED]) as page:
        picked = {"name": "a.png", "mimeType": "image/png", "buffer": photo.getvalue()}
        page.locator("[type=file]").set_input_files(picked)
        expect(page.locator("#typing")).to_contain_text("This model cannot see pictures")
        page.get_by_label("Type a message").fill("Look")
        page.route("**/once/messages", lose_the_reply, times=1)
        with page.expect_event("requestfailed"):
            press(page, "Send")
        page.reload()
        expect(page.locator("#text")).to_have_value("Look")
        expect(page.locator(".tray img")).to_have_count(1)
        expect(page.locator("#lines .blind")).to_contain_text("got only your words")
        check_phones(page, "blind")
        send(page, "Look")
        stored = daemon.http.get("/api/conversations/once/messages").json()["messages"]
        assert [each["role"] for each in stored] == ["user", "assistant"]
        send(page, "Look")
        expect(page.locator(".owner")).to_have_text(["Look", "Look"])


def test_lifting_the_budget_takes_its_box_and_its_question_away(browser, provider, tmp_path):
    with (
        Daemon(tmp_path, settings(provider, budget={"dollars": 0})) as daemon,
        panel(browser, daemon, size=PHONE) as page,
    ):
        send(page, "Hello")
        expect(page.locator("#asking")).to_contain_text("It waits two minutes.")
        expect(page.locator(".fault")).to_contain_text("budget is used up")
        check_phones(page, "budget")
        press(page, "Lift for today")
        expect(page.locator(".agent")).to_have_text("Hello there.")
        expect(page.locator(".fault")).to_have_count(0)
        expect(page.locator("#asking")).to_be_empty()


def test_after_a_forget_from_elsewhere_the_drafts_are_asked_about_once(browser, daemon):
    def forget():
        daemon.http.post("/api/memory/forget", json={"matter": "Vossberg", "confirm": True})

    with panel(browser, daemon, "talk/drafts", PHONE, allow=[REFUSED]) as page:
        page.wait_for_function("() => localStorage.getItem('inro.forgets')")
        page.get_by_label("Type a message").fill("About Vossberg")
        forget()
        press(page, "Cancel")
        page.wait_for_function("() => localStorage.getItem('inro.forgets') === '1'")
        address = page.url
        page.goto(urljoin(address, "/api/about"))  # no panel is open
        forget()
        page.goto(address)
        expect(page.locator("#text")).to_have_value("About Vossberg")
        press(page, "Discard them")
        expect(page.locator("#text")).to_have_value("")
        assert "Vossberg" not in page.evaluate("JSON.stringify(localStorage)")
        expect(page.get_by_role("dialog")).to_have_count(0)
