"""On a phone nothing is lost to a thumb, and what was said can be found, renamed and forgotten."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, REFUSED, check_phones, panel, visit
from tests.support.daemon import Daemon, settings
from tests.support.fake_provider import FakeProvider, call, say

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def provider():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, provider):
    config = settings(provider, agent={"timezone": "Asia/Kolkata"})
    with Daemon(tmp_path_factory.mktemp("thumbs"), config) as daemon:
        yield daemon


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def test_schedules_are_added_edited_cancelled_and_brought_back(browser, daemon):
    def schedules():
        listed = daemon.http.get("/api/schedules").json()["schedules"]
        return [(each["text"], each["at"], each["repeat"]) for each in listed]

    year = int(daemon.http.get("/api/budget").json()["day"][:4]) + 2
    with panel(browser, daemon, "reminders", PHONE) as page:
        page.get_by_label("Repeat").select_option("daily")
        for text, day in (("Pills", 1), ("Dentist", 2)):
            page.get_by_label("Text", exact=True).fill(text)
            page.get_by_label("When (Asia/Kolkata)").fill(f"{year}-03-0{day}T08:15")
            page.reload()
            press(page, "Add")
            expect(page.locator(".letter", has_text=text)).to_contain_text("8:15")
        both = [("Pills", f"{year}-03-01T08:15:00+05:30", "daily")]
        both += [("Dentist", f"{year}-03-02T08:15:00+05:30", None)]
        assert schedules() == both

        page.get_by_role("button", name="Cancel: Pills").click(trial=True)
        # The second tap comes when the next row is under the thumb, however slow this test is.
        page.evaluate(
            """async () => {
              const tap = () => new MouseEvent("click", { bubbles: true, detail: 1 });
              const [first, second] = [tap(), tap()];
              const cancel = () => document.querySelector(".acts .removes");
              cancel().dispatchEvent(first);
              while (cancel().ariaLabel.includes("Pills")) await new Promise(requestAnimationFrame);
              cancel().dispatchEvent(second);
            }"""
        )
        press(page, "Undo")
        expect(page.locator(".letter")).to_have_count(2)
        assert schedules() == both

        press(page, "Edit: Pills")
        dialog = page.get_by_role("dialog")
        check_phones(page, "edit-schedule", in_view=dialog.get_by_role("button", name="Save"))
        dialog.get_by_label("Text", exact=True).fill("Drops")
        dialog.get_by_label("Repeat").select_option("never")
        dialog.get_by_label("When").fill(f"{year}-03-03T21:00")
        press(page, "Save")
        expect(page.locator(".letter").last).to_contain_text("Drops")
        assert schedules() == [both[1], ("Drops", f"{year}-03-03T21:00:00+05:30", None)]

        press(page, "Cancel: Dentist")
        expect(page.locator("#toasts")).to_contain_text("Cancelled: Dentist")
        check_phones(page, "reminders")
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        end, toasts = (page.locator(each).bounding_box() for each in ("main", "#toasts"))
        assert end["y"] + end["height"] <= toasts["y"] + 1


def test_a_scroll_moves_no_slider_and_a_slide_does(browser, daemon):
    def swipe(right, down):
        box = joy.bounding_box()
        x, y = box["x"] + box["width"] * 0.7, box["y"] + box["height"] / 2
        for step in range(6):
            point = {"x": x + right * step, "y": y + down * step}
            kind = "touchMove" if step else "touchStart"
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    with panel(browser, daemon, "mind/lab", PHONE) as page:
        touch = page.context.new_cdp_session(page)
        touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
        joy = page.get_by_label("Natural level of joy")
        swipe(1, -12)
        page.wait_for_function("() => scrollY > 0")
        expect(joy).to_have_value("0.3")
        expect(page.get_by_text("These are the configured levels.")).to_be_visible()
        page.reload()
        swipe(-15, 0)
        expect(page.get_by_text("Not saved: Joy.")).to_be_visible()
        page.reload()
        expect(page.get_by_text("Not saved: Joy.")).to_be_visible()


def test_conversations_are_searched_renamed_deleted_and_a_matter_forgotten(
    browser, daemon, provider
):
    note = {"op": "write", "path": "people/friends.md", "content": "Élodie owes me.\nTom cooks.\n"}
    provider.script(call(("memory", note)), say("Noted."))
    daemon.say("Élodie borrowed money.")
    daemon.http.post("/api/conversations/garden/messages", json={"text": "When do tulips flower?"})
    with panel(browser, daemon, "talk/garden", PHONE, allow=[REFUSED]) as page:
        page.get_by_title("Conversations").click()
        found = page.locator(".names a span")
        expect(found).to_have_text(["Main", "garden"])
        check_phones(page, "conversations", in_view=page.get_by_role("button", name="Begin"))
        for typed, names in (("éLO", ["Main"]), ("TULI", ["garden"])):
            page.get_by_label("Search conversations").fill(typed)
            expect(found).to_have_text(names)
        press(page, "Rename garden")
        page.get_by_label("New name for garden").fill("Spring bulbs")
        press(page, "Save")
        expect(page.locator("h1")).to_have_text("Spring bulbs")
        press(page, "Delete Spring bulbs")
        press(page, "Delete")
        expect(page.locator(".owner")).to_have_count(0)
        press(page, "Undo")
        expect(page.locator(".owner")).to_have_text("When do tulips flower?")
        press(page, "Close")

        visit(page, "tools")
        page.get_by_role("searchbox").fill("éLODIE")
        expect(page.locator(".calls b")).to_have_text(["memory"])
        visit(page, "memory")
        page.get_by_role("searchbox").fill("ELOD")
        expect(page.locator("a.hit")).to_contain_text("people/friends.md")
        press(page, "Find it everywhere, to forget it", "link")
        expect(page.get_by_text("unless you forget them too: Élodie")).to_be_visible()
        page.get_by_label("A name or a phrase").fill("Élodie")
        press(page, "Show what would go")
        for text in ("Élodie owes me.", "Élodie borrowed money.", "The audit log", "history"):
            expect(page.locator(".list")).to_contain_text(text)
        check_phones(page, "forget")
        press(page, "Forget it for good")
        press(page, "Forget it")
        expect(page.get_by_text("Forgotten.")).to_be_visible(timeout=120_000)
        for path in ("conversations/main/messages", "audit", "memory/show?name=people/friends.md"):
            assert "lodie" not in daemon.http.get(f"/api/{path}").raise_for_status().text
