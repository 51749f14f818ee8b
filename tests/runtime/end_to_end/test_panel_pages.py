"""Mind, Memory, Body, Model tools and Usage, in Chromium."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    LAPTOP,
    MARKUP,
    PHONE,
    REFUSED,
    check,
    check_phones,
    panel,
    visit,
)
from tests.support.daemon import Daemon, settings
from tests.support.fake_provider import FakeProvider, call, say
from tests.support.lived_in import live_in
from tests.support.waiting import wait_until

pytestmark = pytest.mark.browser

MARKED = 'people/<img src=x onerror="document.title=1"> é.md'
NOTE = f"# Ana\n\nLikes **green tea**.\n\n- Lives in Porto\n- {MARKUP}\n"
TASK = {"op": "add", "nature": "obligation", "energy": "consumptive"}


@pytest.fixture(scope="module")
def provider():
    with FakeProvider() as fake:
        yield fake


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, provider):
    daemon = Daemon(tmp_path_factory.mktemp("pages"), settings(provider))
    with ThreadPoolExecutor() as pool:  # Playwright may have this thread's loop
        pool.submit(asyncio.run, live_in(daemon.state)).result()
    with daemon:
        calls = (
            ("todo", TASK | {"title": MARKUP}),
            ("memory", {"op": "write", "path": MARKED, "content": NOTE}),
            ("schedule", {"op": "add", "kind": "reminder", "text": MARKUP, "in_seconds": 9000}),
            ("atmosphere", {"name": MARKUP}),
        )
        provider.script(call(*calls), say("Done."))
        daemon.say("Note these.").raise_for_status()
        yield daemon


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def agree(page, name):
    press(page.get_by_role("dialog"), name)


def stays_text(page, where, name):
    expect(page.locator(where).filter(has_text=MARKUP).first).to_be_visible()
    assert not page.locator("main img").count()
    look(page, name)


def look(page, name):
    (check_phones if page.viewport_size == PHONE else check)(page, name)


@pytest.mark.parametrize("size", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_each_page_shows_a_week_and_markup_stays_text(browser, daemon, size):
    with panel(browser, daemon, "mind", size) as page:
        press(page, "Week")
        expect(page.locator(".named")).to_contain_text("Burdened")
        expect(page.get_by_text("Button presses")).to_be_visible()
        expect(page.get_by_text("The poem went well")).to_be_visible()
        stays_text(page, ".list a", "mind")
        page.locator(".named > div > span", has_text="wistful").last.hover()
        expect(page.locator(".cursor").first).to_contain_text("Wistful")
        press(page, "Emotion lab", "link")
        expect(page.get_by_role("slider")).to_have_count(9)
        look(page, "lab")

        visit(page, "memory")
        look(page, "memory")
        page.get_by_role("searchbox").fill("Porto")
        page.locator("a.hit").click()
        expect(page.locator("h2.path")).to_have_text(MARKED)
        expect(page.locator(".prose strong")).to_have_text("green tea")
        stays_text(page, ".prose li", "memory-file")
        press(page, "History")
        page.locator(".unfolding summary").click()
        expect(page.locator(".diff b")).to_have_text(MARKED)
        stays_text(page, ".diff ins", "memory-diff")

        visit(page, "reminders")
        expect(page.get_by_text("Three trains leave")).to_be_visible()
        stays_text(page, ".list li", "week-reminders")
        for name in ("body", "peers"):
            visit(page, name)
            look(page, name)

        visit(page, "tools")
        stays_text(page, ".brief", "tools")
        press(page, "Older")
        expect(page.get_by_text("Page 2")).to_be_visible()
        page.get_by_label("Outcome").select_option("invalid_argument")
        expect(page.locator(".calls b")).to_have_text(["atmosphere"])

        visit(page, "usage")
        expect(page.locator(".legend")).to_contain_text("Subconscious $")
        look(page, "usage")


def test_a_new_device_says_why_its_pages_are_empty(browser, provider, tmp_path):
    bare = Daemon(tmp_path, settings(provider, board={"profile": "none"}))
    said = {"mind": "Little is recorded", "body": "Missing parts", "usage": "Nothing was used"}
    with bare, panel(browser, bare, "tools", PHONE) as page:
        expect(page.get_by_text("No tool has been called yet.")).to_be_visible()
        for name, text in said.items():
            visit(page, name)
            expect(page.get_by_text(text)).to_be_visible()
            check(page, f"new-{name}")


def test_the_lab_previews_saves_and_reverts(browser, daemon):
    def overrides():
        return daemon.http.get("/api/felt").json()["natural_overrides"]

    with panel(browser, daemon, "mind/lab") as page:
        joy = page.get_by_label("Natural level of joy")
        joy.fill("0.9")
        expect(
            page.get_by_role("img", name="to 0.90 in three days, and as saved to 0.30")
        ).to_be_visible()
        assert overrides() == {}
        press(page, "Save")
        expect(page.get_by_text("Set by you: Joy.")).to_be_visible()
        assert overrides() == {"joy": 0.9}
        press(page, "Revert all")
        expect(joy).to_have_value("0.3")
        assert overrides() == {}


def test_a_conflict_and_leaving_both_keep_the_owners_text(browser, daemon):
    file = daemon.state.root / "memory/reflection/plan.md"
    with panel(browser, daemon, "memory/reflection?new", allow=[REFUSED]) as page:
        text = page.get_by_label("Text", exact=True)
        page.get_by_label("Path", exact=True).fill("plan")
        text.fill("one\ntwo\n")
        press(page, "Save")
        press(page, "Edit")
        text.fill("one\nmine\n")
        visit(page, "usage")
        page.reload()
        visit(page, "memory/reflection")
        page.locator(".note a", has_text="plan.md").click()
        expect(text).to_have_value("one\nmine\n")

        file.write_text("one\nby hand\n")
        press(page, "Save")
        expect(page.locator(".diff > *")).to_have_text(["one", "- by hand", "+ mine"])
        expect(text).to_have_value("one\nmine\n")
        assert file.read_text() == "one\nby hand\n"
        check_phones(page, "conflict", in_view=page.get_by_role("button", name="Save"))
        press(page, "Save")
        press(page, "History")
        page.get_by_text("Edit plan.md").click()
        assert file.read_text() == "one\nmine\n"
        press(page, "Revert")
        agree(page, "Revert")
        press(page, "Source")
        expect(page.locator("pre.source")).to_have_text("one\nby hand\n")

        press(page, "Move")
        page.get_by_label("New path").fill("old/plan.md")
        press(page, "Move it")
        expect(page.locator("h2.path")).to_have_text("old/plan.md")
        press(page, "History")
        expect(page.get_by_text("Write plan.md")).to_be_visible()
        press(page, "Delete")
        agree(page, "Delete")
        expect(page.get_by_text("Delete old/plan.md", exact=False).last).to_contain_text("You")
        assert not list(file.parent.rglob("plan.md"))
        press(page, "Undo")
        expect(page.locator(".prose")).to_contain_text("by hand")


def test_pages_act_and_follow_events(browser, daemon, provider):
    with panel(browser, daemon, "mind", allow=[REFUSED]) as page:
        provider.script(call(("todo", TASK | {"title": "Water the basil"})), say("Noted."))
        daemon.say("Remember the basil.")
        expect(page.get_by_role("link", name="Water the basil")).to_be_visible(timeout=20_000)

        page.get_by_label("Correct a guess").select_option("space")
        press(page, "Set")
        expect(page.get_by_text("your word")).to_be_visible()

        visit(page, "body")
        page.get_by_label("A message for the screen").fill("Hello")
        press(page, "Show")
        expect(page.get_by_text("It is on the screen.")).to_be_visible()
        visit(page, "reminders")
        page.get_by_label("Kind").select_option("timer")
        page.get_by_label("Text", exact=True).fill("Eggs")
        press(page, "Add")
        press(page, "Edit: Eggs")
        page.get_by_role("dialog").get_by_label("Minutes").fill("30")
        press(page, "Save")
        expect(page.locator(".letter", has_text="Eggs")).to_contain_text("in 30 min")
        press(page, "Cancel: Eggs")
        expect(page.locator(".letter", has_text="Eggs")).to_have_count(0)
        visit(page, "body")
        press(page, "Power off")
        expect(page.get_by_text("Look at the device")).to_be_visible()

        def refused():
            daemon.http.post("/api/sim/button", json={"name": "talk", "seconds": 0.01})
            page.wait_for_timeout(500)  # two quick taps would be another gesture
            return page.get_by_text("not agreed to on the device").count()

        wait_until(refused, 30)

        visit(page, "usage")
        press(page, "Lift for today")
        agree(page, "Lift it")
        expect(page.get_by_text("Lifted for today")).to_be_visible()
        assert daemon.http.get("/api/budget").json()["lifted"]
