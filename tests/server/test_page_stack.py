"""From a description to a stack, in a real Chromium."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from markdown_it import MarkdownIt
from playwright.sync_api import expect

TEXT = "A gym app with card payments and SMS reminders"
PHONE = {"width": 320, "height": 640}


def need(page, text):
    return page.locator(".need", has=page.get_by_role("heading", name=text, level=2))


def test_needs_can_be_reworded_removed_and_added(server, visit):
    page = visit(server.url, {"text": TEXT})
    needs = page.locator(".need > h2")
    page.get_by_label("Reword card payments").fill("photo uploads")
    page.keyboard.press("Enter")
    expect(needs).to_have_text(["photo uploads", "SMS reminders"])
    expect(need(page, "photo uploads").locator(".facets")).to_contain_text("photos")
    page.get_by_label("Add a need").fill("weather forecast")
    page.keyboard.press("Enter")
    page.get_by_label("Remove SMS reminders").click()
    expect(needs).to_have_text(["photo uploads", "weather forecast"])

    page.get_by_label("Describe the app").fill(f"{TEXT}, and music playlists")
    expect(needs).to_have_text(["photo uploads", "music playlists", "weather forecast"])
    page.reload()
    page.get_by_label("Remove weather forecast").click()
    expect(needs).to_have_text(["photo uploads", "music playlists"])
    page.get_by_role("button", name="Undo").click()
    expect(needs).to_have_count(3)


def test_constraints_can_be_added_reworded_and_removed(server, visit):
    page = visit(server.url, {"text": "weather forecast and SMS reminders"})
    page.get_by_label("Add a constraint").fill("no key")
    page.keyboard.press("Enter")
    expect(need(page, "weather").locator("h3")).to_have_text("Meteo")
    page.get_by_label("Reword no key").fill("runs on solar power")
    page.keyboard.press("Enter")
    expect(page.locator("#constraints small")).to_have_text("not checked")
    page.get_by_label("Remove runs on solar power").click()
    expect(page.locator("#constraints li")).to_have_count(1)


def test_an_api_that_the_text_rules_out_can_be_allowed(server, visit):
    page = visit(server.url, {"text": "SMS reminders without Twilio", "view": "list"})
    expect(page.locator(".card").first).to_be_visible()
    expect(page.get_by_role("article", name="Twilio")).to_have_count(0)
    page.get_by_label("Remove ruled out: Twilio").click()
    expect(page.get_by_role("article", name="Twilio")).to_be_visible()


def test_an_api_that_the_text_says_is_in_use_can_be_removed(server, visit):
    page = visit(server.url, {"text": "We already use Vonage. Replace Twilio."})
    expect(page.locator(".notice")).to_contain_text("you already use, can replace Twilio")
    page.locator("#stack").get_by_label("Remove Vonage").click()
    expect(page.locator("#stack li")).to_have_count(0)
    expect(page.locator(".need.picked")).to_have_count(1)


def test_any_alternative_can_replace_a_pick_and_be_replaced(server, visit):
    first = server.http.post("/v1/plan", json={"text": TEXT}).json()["needs"][1]
    pick, last = first["pick"]["name"], first["alternatives"][-1]["name"]
    page = visit(server.url, {"text": TEXT})
    step = need(page, "SMS reminders")
    for name in (last, pick):
        step.get_by_role("button", name="Alternatives").click()
        step.get_by_label(f"Use instead: {name}").click()
        expect(step.locator("header")).to_have_text(f"{name}In your stack")
        expect(page.locator("#stack li")).to_have_text([name])
        page.reload()
        expect(step.locator("h3")).to_have_text(name)


def test_a_chosen_api_keeps_its_card_and_the_stack_can_be_taken_away(server, visit, download):
    page = visit(server.url, {"text": "songbird habitats and card payments", "uses": "markup"})
    page.get_by_label("Add Ornithologically Birdwatch").click()
    card = page.locator(".card.owned", has_text="Birdwatch")
    card.get_by_role("button", name="How to start").click()
    expect(card.locator(".start")).to_contain_text("pip install birdwatch")
    expect(card.get_by_role("link")).to_have_attribute("href", "https://example.com/birds")
    card.get_by_role("button", name="Operations").click()
    expect(card).to_contain_text("count flock 0")

    page.get_by_role("button", name="Stack 2").click()
    expect(page.locator(".open li")).to_contain_text(["card payments"])
    quokka, birds, payments = json.loads(download(page, "JSON"))["apis"]
    assert (birds["needs"], birds["status"]) == (["songbird habitats"], "in stack")
    assert (payments["needs"], payments["status"]) == (["card payments"], "suggested")
    html = MarkdownIt().render(download(page, "Markdown"))
    assert "<code>pip install birdwatch</code>" in html
    assert '<a href="https://example.com/birds">' in html
    assert "<script>" in quokka["name"]
    assert "<script>" not in html and html.count("<a ") == 1


def test_an_apis_details_list_the_apps_that_use_it(server, visit):
    apps = server.http.get("/v1/apis/twilio").json()["used_by"]
    page = visit(server.url, {"text": "SMS", "view": "list"})
    page.get_by_label("Details of Twilio").click()
    page.reload()
    dialog = page.get_by_role("dialog", name="Twilio")
    expect(dialog).to_contain_text(f"Used by {len(apps)} apps")
    dialog.get_by_role("button", name="more").click()
    expect(dialog.locator(".tiles li")).to_have_text([app["name"] for app in apps])
    dialog.get_by_label("Add Twilio").click()
    expect(dialog).to_contain_text("In your stack")
    page.keyboard.press("Escape")
    expect(page.get_by_role("article", name="Twilio")).to_have_count(0)
    assert "api=" not in page.url


@pytest.mark.parametrize(("scheme", "size"), [("light", None), ("dark", PHONE)])
def test_every_view_passes_an_accessibility_checker(server, visit, scheme, size):
    text = "songbird habitats, card payments and SMS reminders"
    state = {"text": text, "uses": ["aviary", "dark-sky"], "where": "tag=sms"}
    page = visit(server.url, state, color_scheme=scheme, viewport=size)

    def check(shown):
        expect(page.locator(shown).first).to_be_visible()
        expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
        found = Axe().run(page)
        assert not found.violations_count, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.get_by_text("Filters").click()
    for panel in ("Paths", "Alternatives"):
        need(page, "SMS").get_by_role("button", name=panel).click()
    check(".picture")
    red = page.evaluate("getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/)")
    assert (int(red[0]) < 128) == (scheme == "dark")
    page.get_by_role("button", name="Ranked list").click()
    page.get_by_label("Hide Plivo").click()
    check("ol.cards")
    page.get_by_role("button", name="Stack 2").click()
    page.get_by_role("combobox", name="already uses").fill("twi")
    check("#options li")
    page.get_by_label("Details of Ornithologically").dispatch_event("click")
    check("dialog dl")
    page.get_by_role("button", name="Find its calls").click()
    for chip in ("only in", "tag: sms"):
        page.get_by_label(f"Remove {chip}").click()
    page.get_by_label("Describe the task").fill("get the cast of the movie Alien")
    page.get_by_role("button", name="Outputs").click()
    check(".fields")
