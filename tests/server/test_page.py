"""The page, in a real Chromium."""

import re
import sys

import pytest
from playwright.sync_api import expect

TEXT = "A gym app with card payments and SMS reminders"


def titles(page):
    return page.locator(".card header bdi")


def names(server, verb, **query):
    answer = server.http.post(f"/v1/{verb}", json=query).json()
    apis = [need["pick"] for need in answer["needs"]] if verb == "plan" else answer["results"]
    return [api["name"] for api in apis if api]


def tab_to(page, control, key="Tab"):
    for _ in range(120):
        page.keyboard.press(key)
        if control.evaluate("control => control === document.activeElement"):
            return
    pytest.fail(f"{key} never reached {control}")


def test_one_command_leads_to_a_plan_in_the_browser(serve, visit, starter, tmp_path, eventually):
    opened, opener = tmp_path / "opened", tmp_path / "opener.py"
    opener.write_text(f"import sys; open({str(opened)!r}, 'w').write(sys.argv[1])")
    server = serve("--open", "--workers", 2, env={"BROWSER": f"{sys.executable} {opener} %s"})
    page = visit(eventually(lambda: opened.exists() and opened.read_text()))
    sample = "Dog-walking app with live tracking, card payments and SMS reminders"
    expect(titles(page)).to_have_text([need.pick.name for need in starter.plan(sample).needs])
    expect(page.locator("#summary")).to_have_text(re.compile(r"APIs · [\d,]+ examples$"))
    assert not re.search(r"\d+ apps?\b", page.locator("main").inner_text())
    assert "Training" not in server.log.read_text()
    page.locator(".card .add").first.click()
    expect(page.get_by_label("Describe the app")).to_have_value(sample)


def test_a_plan_appears_as_you_type_and_follows_the_stack(server, visit):
    page = visit(server.url)
    page.get_by_label("Describe the app").press_sequentially(TEXT)
    picks = names(server, "plan", text=TEXT)
    expect(titles(page)).to_have_text(picks)
    expect(page.locator(".overview strong")).to_have_text(picks)
    page.get_by_label(f"Add {picks[0]} to your stack").click()
    expect(page.locator("#stack li")).to_have_text([picks[0]])
    expect(page.locator(".need.met")).to_contain_text(f"{picks[0]}In your stack")
    page.go_back()
    expect(page.locator(".need.picked")).to_have_count(2)


def test_the_plan_shows_what_is_unmet_and_ruled_out(server, visit):
    page = visit(server.url, {"text": "SMS reminders without Twilio, and earthquake alerts"})
    expect(page.locator(".need.unmet")).to_contain_text("earthquake alertsNothing in the")
    expect(page.locator("#limits li")).to_have_text(["ruled out: Twilio"])
    page.get_by_role("button", name="Alternatives").first.click()
    expect(page.locator(".others li").first).to_contain_text(re.compile("Vonage|Plivo"))


def test_a_cards_alternatives_hold_nothing_ruled_out_and_no_guesses(server, visit):
    for text, offered in [("SMS without Twilio", "Vonage|Plivo"), ("translate documents", None)]:
        page = visit(server.url, {"text": text, "view": "list"})
        page.get_by_role("button", name="Alternatives").first.click()
        others = page.locator(".others").first
        if offered:
            expect(others.locator("strong")).to_have_text([re.compile(offered)])
        else:
            expect(others).to_contain_text("Nothing in the catalog")


def test_the_picture_shows_the_paths_of_the_answer(server, visit):
    result = server.http.post("/v1/recommend", json={"uses": ["stripe"]}).json()["results"][0]
    picture = visit(server.url, {"uses": "stripe"}).locator(".paths").first
    apps = [path["app"]["name"] for path in result["paths"]]
    expect(picture).to_be_visible()
    expect(picture.locator(".node")).to_have_text(["Stripe", *apps, result["name"]])
    expect(picture.locator("path")).to_have_count(2 * len(apps))


def test_a_copied_link_restores_everything(server, visit):
    text = "SMS & maps #1 = 100% café"
    page = visit(server.url, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_label("Describe the app").fill(text)
    page.get_by_role("combobox", name="already uses").fill("ledg")
    page.get_by_role("option", name="Ledger").click()
    page.get_by_role("button", name="Ranked list").click()
    page.get_by_text("Filters").click()
    page.locator("#choices select").first.select_option("sms")
    page.get_by_label("Include deprecated").check()
    expect(titles(page)).to_have_count(3)
    page.get_by_label("Hide Plivo").click()
    page.get_by_text("Copy link").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    assert link.startswith(f"{server.url}/#")

    page = visit(link)
    query = {"uses": ["Ledger"], "exclude": ["plivo"], "where": {"tag": ["sms"]}}
    expect(titles(page)).to_have_text(names(server, "recommend", text=text, **query))
    expect(page.get_by_label("Describe the app")).to_have_value(text)
    expect(page.locator(".chips li")).to_have_text(["Ledger", "tag: sms", "hidden: Plivo"])
    expect(page.get_by_label("Include deprecated")).to_be_checked()


def test_the_keyboard_alone_is_enough(server, visit):
    page = visit(server.url)
    keys, field = page.keyboard, page.get_by_role("combobox", name="already uses")
    expect(page.get_by_label("Describe the app")).to_be_focused()
    tab_to(page, field)
    keys.type("map")
    expect(page.locator("#options bdi")).to_have_text(["Mapbox", "Google Maps"])
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(page.locator("#stack li")).to_have_text(["Google Maps"])
    keys.type("nexmo\n")
    stack = ["Google Maps", "Vonage"]
    expect(page.locator("#stack li")).to_have_text(stack)
    ranked = names(server, "recommend", uses=stack)
    expect(titles(page)).to_have_text(ranked)

    tab_to(page, page.get_by_label(f"Add {ranked[0]} to"))
    keys.press("Enter")
    expect(titles(page)).to_have_text(names(server, "recommend", uses=[*stack, ranked[0]]))
    expect(page.locator(".card .add").first).to_be_focused()
    tab_to(page, page.get_by_text("Show more"))
    keys.press("Enter")
    expect(page.locator(".card .add").nth(10)).to_be_focused()

    tab_to(page, page.get_by_text("Filters"), "Shift+Tab")
    keys.press("Enter")
    expect(page.locator("#choices select").first).to_be_visible()
    keys.press("Tab")
    keys.type("pho\n")
    expect(page.locator("#limits li")).to_have_text(["tag: photos"])
    tab_to(page, page.get_by_label("Remove Google Maps"), "Shift+Tab")
    for left in (2, 1, 0):
        keys.press("Enter")
        expect(page.locator("#stack li")).to_have_count(left)
    expect(field).to_be_focused()


def test_catalog_text_stays_text_and_fits_a_phone(server, visit):
    state = {"text": "Quokka sightings and horoscopes", "uses": "deepl", "view": "list"}
    page = visit(server.url, state, viewport={"width": 320, "height": 640})
    card = page.locator(".card", has_text="Quokka sightings <img")
    expect(card.locator("h2")).to_contain_text("<script>")
    expect(card.locator(".node.example").first).to_contain_text("<img")
    card.get_by_role("button", name="constructor: <img").click()
    expect(titles(page)).to_have_count(1)
    page.get_by_role("combobox", name="already uses").fill("quokka")
    expect(page.locator("#options li")).to_contain_text("<script>")
    card.get_by_label("Details of").dispatch_event("click")
    expect(page.locator("dialog .tiles")).to_contain_text("<script>")
    page.keyboard.press("Escape")
    assert page.locator("main :is(img, script, a)").count() == 0
    assert page.evaluate("window.ran") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_label("Remove constructor").dispatch_event("click")
    expect(page.get_by_role("link", name="Twin")).to_have_attribute(
        "href", "https://example.com/twin"
    )


def test_behind_a_proxy_the_page_asks_for_the_token(server, proxy, token, visit):
    page = visit(proxy, {"text": TEXT})
    expect(page.get_by_label("Access token")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_text("not accepted")).to_be_visible()
    page.keyboard.type(f"{token}\n")
    picks = names(server, "plan", text=TEXT)
    expect(titles(page)).to_have_text(picks)
    page.reload()
    expect(titles(page)).to_have_text(picks)
    assert token not in page.url
