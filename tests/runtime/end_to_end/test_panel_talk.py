"""The panel's frame and its Talk page in a real Chromium."""

import io
import threading

import pytest
from PIL import Image
from playwright.sync_api import expect

from body.felt.atmosphere import PRESETS
from runtime.features.background import inner_voice
from tests.support.browser import LAPTOP, MARKUP, PHONE, REFUSED, check, panel, visit
from tests.support.daemon import Daemon, settings
from tests.support.fake_provider import PING, FakeProvider, call, fail, say

pytestmark = pytest.mark.browser

PLAN = """Saturday looks best. Here is a **slow day in Sintra**:

| When | Where |
|---|---|
| 09:10 | Train from Rossio |
| 10:30 | The gardens at *Monserrate* |

- Bring a jumper: the hills hold the mist
- I have noted that Inês avoids long climbs"""
RENDER = """async (texts) => {
  const { render } = await import("/static/panel/markdown.js");
  const shape = (node) => node.data ??
    `<${node.localName}${node.href ? ` ${node.href}` : ""}:${inside(node)}>`;
  const inside = (node) => [...node.childNodes].map(shape).join("");
  return texts.map((text) => inside(render(text)));
}"""
MARKDOWN = {
    "## A *b*\r\ntext": "<h2:A <em:b>><p:text>",
    "**a** _b_ ~~c~~ `*d*` ***e***": "<p:<strong:a> <em:b> <s:c> <code:*d*> <strong:<em:e>>>",
    r"2 * 3 * 4, snake_case_name, \*x\*": "<p:2 * 3 * 4, snake_case_name, *x*>",
    "1. a\n   - b\n\n2. c": "<ol:<li:<p:a><ul:<li:<p:b>>>><li:<p:c>>>",
    "> a\n> > b\n\n---": "<blockquote:<p:a><blockquote:<p:b>>><hr:>",
    "```py\n# a\n\n**not yet closed": "<pre:<code:# a\n\n**not yet closed>>",
    "a|b\n-|-:\n1|x\\|y": "<div:<table:<thead:<tr:<th:a><th:b>>><tbody:<tr:<td:1><td:x|y>>>>>",
    "[a](https://a.test/b_(c)) http://b.test/c.": (
        "<p:<a https://a.test/b_(c):a> <a http://b.test/c:http://b.test/c>.>"
    ),
    "[a](mailto:a@a.test) ![b](https://a.test/b.png)": (
        "<p:<a mailto:a@a.test:a> <a https://a.test/b.png:b>>"
    ),
    "[a](javascript:b) [c](/setup) [d](data:e)": "<p:[a](javascript:b) [c](/setup) [d](data:e)>",
}
CONTRAST = """async (palettes) => {
  const { wear } = await import("/static/panel/atmosphere.js");
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  const light = (token) => {
    document.body.style.color = `var(--${token})`;
    pen.fillStyle = getComputedStyle(document.body).color;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(
      (byte) => (byte <= 10 ? byte / 3294.6 : ((byte / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  return Math.min(...Object.values(palettes).map((palette) => {
    wear(palette);
    const texts = ["ink", "faint", "accent", "accent-2", "good", "warn", "bad"].map(light);
    const surfaces = ["ground", "bg", "card", "raised", "tint"].map(light);
    return Math.min(...texts) / Math.max(...surfaces);
  }));
}"""


@pytest.fixture(scope="module")
def provider():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, provider):
    with Daemon(tmp_path_factory.mktemp("talk"), settings(provider)) as daemon:
        yield daemon


def send(page, text):
    page.get_by_label("Type a message").fill(text)
    page.keyboard.press("Enter")


def test_a_turn_begun_elsewhere_is_shown_live_at_both_widths(browser, tmp_path, provider):
    thoughts = tmp_path / "state/memory/subconscious" / inner_voice.PATH
    note = {"op": "write", "path": "people/ines.md", "content": "Inês avoids long climbs."}
    provider.script(call(("memory", note), reasoning="Worth keeping."), say(PLAN))
    with Daemon(tmp_path, settings(provider)) as daemon, panel(browser, daemon) as page:
        thoughts.parent.mkdir(exist_ok=True)
        thoughts.write_text("- They have not had a day out since spring.\n")
        daemon.say("Inês visits this weekend. Somewhere green, with no long climbs?")
        expect(page.locator(".agent td")).to_have_count(4)
        expect(page.locator(".fold summary b")).to_have_text(
            ["A thought surfaced", "Reasoning", "memory"]
        )
        expect(page.locator(".fold.tools .chip")).to_have_text("done")
        expect(page.locator("#announcer")).to_contain_text("Juno: Saturday looks best.")
        for size in (LAPTOP, PHONE):
            page.set_viewport_size(size)
            check(page, "talk")
        page.get_by_role("button", name="Show the handheld").click()
        expect(page.get_by_role("button", name="Hold to talk")).to_be_visible()
        check(page, "handheld")


def test_markup_stays_text(browser, daemon, provider):
    write = {"op": "write", "path": "a.md", "content": MARKUP}
    provider.script(call(("memory", write), ("memory", {"op": "read", "path": "a.md"})))
    provider.script(say(MARKUP, reasoning=MARKUP))
    with panel(browser, daemon, "talk/markup", PHONE, allow=[REFUSED]) as page:
        send(page, MARKUP)
        expect(page.locator(".owner, .agent")).to_have_text([MARKUP, MARKUP])
        expect(page.locator(".fold.tools .chip")).to_have_text(["done", "done"])
        for card in page.locator(".fold.tools").all():
            card.locator("summary").click()
        listings = page.locator(".fold.tools pre")
        expect(listings.first).to_be_visible()
        expect(listings.first).to_contain_text("<b>Bold</b>")
        expect(listings.last).to_contain_text("<b>Bold</b>")
        check(page, "tools")
        assert not page.locator("#lines img, #lines :is(p, pre, span) b").count()
        visit(page, "talk/%3Cb%3Ename")
        expect(page.locator("h1")).to_have_text("<b>name")
        send(page, "Kept in the box")
        expect(page.locator(".fault")).to_contain_text("letters, digits")
        expect(page.locator("#text")).to_have_value("Kept in the box")


def test_markdown_and_contrast_in_every_atmosphere(browser, daemon, provider):
    with panel(browser, daemon) as page:
        assert page.evaluate(RENDER, list(MARKDOWN)) == list(MARKDOWN.values())
        assert all(page.evaluate(RENDER, [mark * 20_000 for mark in (">", "- ", "*a ", "[", "`")]))
        palettes = daemon.http.get("/api/atmospheres").json()["atmospheres"]
        assert palettes.keys() == PRESETS.keys() and page.evaluate(CONTRAST, palettes) >= 4.5
        provider.script(call(("atmosphere", {"name": "mint_tea"})), say("There."))
        daemon.say("Something calmer")
        expect(page.locator("#talk")).to_have_css("background-color", "rgb(63, 207, 160)")


def test_a_reply_streams_is_announced_once_and_outlasts_a_lost_stream(browser, daemon, provider):
    held, last = threading.Event(), threading.Event()
    provider.script(say("One **two** ", held, "three", last, "."))
    hide = """(value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }"""
    with panel(browser, daemon, "talk/streaming") as page:
        send(page, "Count")
        expect(page.locator(".agent strong")).to_have_text("two")
        expect(page.locator("#announcer")).to_be_empty()
        page.evaluate(hide, True)
        held.set()
        page.evaluate(hide, False)
        expect(page.locator(".agent")).to_have_text(["One two three"])
        last.set()
        expect(page.locator("#announcer")).to_have_text("Juno: One two three.")
        expect(page.locator(".owner, .agent")).to_have_text(["Count", "One two three."])
        send(page, "Again")
        expect(page.locator("#announcer")).to_have_text("Juno: Hello there.")
        expect(page.locator(".agent")).to_have_text(["One two three.", "Hello there."])


def test_cancel_and_a_failure(browser, daemon, provider):
    provider.script(say("So far", PING), fail(500))
    with panel(browser, daemon, "talk/cancel", PHONE) as page:
        send(page, "Go on")
        expect(page.locator(".agent")).to_have_text("So far")
        page.get_by_role("button", name="Stop the reply").click()
        expect(page.get_by_text("Stopped", exact=True)).to_be_visible()
        expect(page.locator(".agent")).to_have_text(["So far"])
        expect(page.get_by_role("button", name="Stop the reply")).to_be_hidden()
        send(page, "Once more")
        expect(page.locator(".fault")).to_contain_text("500")
        check(page, "fault")


def test_pictures_are_picked_pasted_dropped_and_shown(browser, daemon):
    Image.new("RGB", (3200, 1600), "teal").save(photo := io.BytesIO(), "PNG")
    bring = """(box, [type, bytes]) => {
      const files = new DataTransfer();
      files.items.add(new File([new Uint8Array(bytes)], "a.png", { type: "image/png" }));
      const given = { bubbles: true, clipboardData: files, dataTransfer: files };
      box.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, given));
    }"""
    with panel(browser, daemon, "talk/pictures") as page:
        for name, data in (("a.png", photo.getvalue()), ("b.png", b"words")):
            picked = {"name": name, "mimeType": "image/png", "buffer": data}
            page.locator("[type=file]").set_input_files(picked)
        expect(page.locator("#toasts")).to_contain_text("b.png is no picture")
        for way in ("paste", "drop"):
            page.locator("#text").evaluate(bring, [way, list(photo.getvalue())])
        page.get_by_role("button", name="Remove picture 3").click()
        send(page, "Look")
        expect(page.locator(".pictures img")).to_have_count(2)
        expect(page.locator(".pictures img").first).not_to_have_js_property("naturalWidth", 0)
        expect(page.locator(".tray img")).to_have_count(0)


def test_older_messages_come_on_scrolling_and_starting_afresh_keeps_them(browser, daemon):
    for number in range(23):
        daemon.http.post("/api/conversations/long/messages", json={"text": f"{number}"})
    with panel(browser, daemon, "talk/long") as page:
        expect(page.locator(".owner")).to_have_count(20)
        page.locator("#lines").evaluate("lines => lines.scrollTop = 0")
        expect(page.locator(".owner")).to_have_text([f"{number}" for number in range(23)])
        expect(page.get_by_text("3", exact=True)).to_be_in_viewport()
        page.locator("#afresh").click()
        page.get_by_role("dialog").get_by_role("button", name="Start afresh").click()
        expect(page.get_by_text("Say hello")).to_be_visible()
        page.get_by_title("Conversations").click()
        expect(page.get_by_role("dialog")).to_be_visible()
        check(page, "conversations")
        page.get_by_role("link", name="long, until").click()
        expect(page.locator(".owner").last).to_have_text("22")


def test_the_keyboard_alone_is_enough(browser, daemon):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    with panel(browser, daemon, size=PHONE) as page:
        press("Tab", "Enter", "Tab", "Tab", "Space")
        expect(page.get_by_role("dialog", name="Conversations")).to_be_visible()
        page.get_by_label("Name of a new conversation").press_sequentially("my garden")
        press("Enter")
        expect(page.locator("h1")).to_have_text("my-garden")
        expect(page.locator("main")).to_be_focused()
        press(*["Tab"] * 6, "m", "Space", "a", "Shift+Enter", "b", "Enter")
        expect(page.locator(".owner")).to_have_js_property("textContent", "m a\nb")
        page.get_by_role("button", name="More").focus()
        press("Enter", *["Tab"] * page.locator("#rest a").count(), "Enter")
        expect(page.get_by_role("main", name="Settings")).to_be_focused()
        expect(page).to_have_title("Settings · Juno")


def test_a_real_board_shows_its_screen_and_no_controls(browser, daemon):
    about = daemon.http.get("/api/about").json() | {"simulated": False}
    with panel(browser, daemon) as page:
        page.route("**/api/about", lambda route: route.fulfill(json=about))
        page.reload()
        screen = page.get_by_alt_text("The device's screen")
        expect(screen).to_have_js_property("naturalWidth", 128)
        first = screen.get_attribute("src")
        daemon.say("Move")
        expect(screen).not_to_have_attribute("src", first)
        expect(page.locator("#talk, #world")).to_have_count(0)
        check(page, "board")


def test_with_no_model_it_leads_to_setup(browser, tmp_path):
    with Daemon(tmp_path, settings()) as daemon, panel(browser, daemon, size=PHONE) as page:
        check(page, "no-model")
        page.get_by_role("link", name="Set it up").click()
        expect(page).to_have_title("Set up Inro")


def test_a_model_that_is_yet_to_be_found_is_not_taken_for_none(browser, tmp_path):
    with FakeProvider() as provider:
        provider.pages["/v1/models"] = fail(503)
        config = settings(provider)
        del config["positions"]["primary"]["model"]
        with Daemon(tmp_path, config) as daemon, panel(browser, daemon) as page:
            expect(page.locator("#welcome")).to_contain_text("Say hello")
            assert daemon.http.get("/api/about").json()["sees"] is None


def test_the_panel_says_that_the_device_is_asking_until_it_is_answered(browser, daemon, provider):
    reboot = {"op": "power", "value": "reboot", "reason": MARKUP}
    provider.script(call(("body", reboot)), say("Staying on."))
    with panel(browser, daemon, "talk/asking", PHONE) as page:
        send(page, "Restart")
        expect(page.locator("#asking")).to_contain_text(f"Restart? {MARKUP}")
        check(page, "asking")
        daemon.http.post("/api/sim/button", json={"name": "talk", "seconds": 0.01})
        expect(page.locator(".agent")).to_have_text("Staying on.")
        expect(page.locator("#asking")).to_be_empty()


def test_a_question_leads_to_the_simulators_button_from_another_page(browser, daemon):
    with panel(browser, daemon, "body", allow=[REFUSED]) as page:
        page.get_by_role("button", name="Restart").click()
        (way := page.get_by_role("link", name="Show the button")).click()
        expect(page.get_by_role("button", name="Hold to talk")).to_be_visible()
        expect(way).to_be_hidden()
        daemon.http.post("/api/sim/button", json={"name": "talk", "seconds": 0.01})
        expect(page.locator("#asking")).to_be_empty()


def test_a_timer_shows_as_it_rings_and_the_screen_dims_at_power_off(browser, tmp_path, provider):
    with (
        Daemon(tmp_path, settings(provider)) as daemon,
        panel(browser, daemon, allow=[REFUSED]) as page,
    ):
        timer = {"kind": "timer", "text": "Tea", "in_seconds": 1}
        daemon.http.post("/api/schedules", json=timer).raise_for_status()
        expect(page.locator("#toasts")).to_have_text("A timer is ringing on the device. Tea")
        expect(page.locator(".fold summary")).to_have_text("A timer rangTea")
        expect(page.locator("#screen")).to_have_css("opacity", "1")
        daemon.stop()
        expect(page.locator("#screen")).to_have_css("opacity", "0.15")


def test_caveats_give_way_to_a_turn_begun_anywhere_and_stay_away(browser, daemon):
    with panel(browser, daemon) as page:
        about = daemon.http.get("/api/about").json() | {"caveats": ["It is tiny."]}
        page.route("**/api/about", lambda route: route.fulfill(json=about))
        page.reload()
        expect(caveat := page.get_by_text("It is tiny.")).to_be_visible()
        daemon.say("Hello")
        expect(caveat).to_be_hidden()
        visit(page, "usage")
        visit(page, "talk")
        expect(caveat).to_be_hidden()
