"""Slips of the hand, stale links and a failing server, in a real Chromium."""

import re

from playwright.sync_api import expect

from apirec import Api, Catalog, Recommender

TEXT = "A gym app with card payments and SMS reminders"
LIST = {"text": TEXT, "view": "list"}

# The words of headings that are laid out on more than one line.
BROKEN_WORDS = """() => [...document.querySelectorAll("h1, h2, h3, .picture small")].flatMap(
  (heading) => {
    const walker = document.createTreeWalker(heading, NodeFilter.SHOW_TEXT), broken = [];
    while (walker.nextNode())
      for (const word of walker.currentNode.data.matchAll(/\\w+/g)) {
        const range = new Range();
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) broken.push(word[0]);
      }
    return broken;
  })"""


def settled(page):
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")


def test_paths_keep_other_picks_out_of_your_app(server, visit):
    pick = server.http.post("/v1/plan", json={"text": TEXT}).json()["needs"][1]["pick"]
    paths = pick["paths"]
    (other,) = {api["name"] for path in paths for api in path["via"]}
    page = visit(server.url, {"text": TEXT})
    card = page.get_by_role("article", name=pick["name"])
    card.get_by_role("button", name="Paths").click()
    yours, _, suggested = (card.locator(".nodes").nth(n).locator(".node") for n in range(3))
    expect(suggested).to_have_text([pick["name"], other])
    expect(yours).to_have_text(["Description"] * any(path["similar"] for path in paths))
    lines = sum(1 + path["similar"] + len(path["via"]) for path in paths)
    expect(card.locator("path")).to_have_count(lines)


def test_a_double_click_acts_on_one_api(server, visit):
    page = visit(server.url, LIST | {"uses": ["deezer", "imgix", "mapbox"]})

    def double_click(control, chips, count):
        control.first.hover()
        for number in (1, 2):  # by the second, another API's button is under the pointer
            page.mouse.down(click_count=number)
            page.mouse.up(click_count=number)
            settled(page)
        expect(page.locator(chips)).to_have_count(count)

    double_click(page.locator("#stack button"), "#stack li", 2)
    double_click(page.locator(".card .add"), "#stack li", 3)
    double_click(page.locator('[data-action="hide"]'), "#limits li", 1)


def test_enter_alone_adds_no_near_miss(server, visit):
    page = visit(server.url, {"uses": "twilio"})
    field = page.get_by_role("combobox", name="already uses")
    settled(page)
    for typed, said, mark in [
        ("Twilio", "already in your stack", "in your stack"),
        ("Twin", "Several APIs", "Twin (twin-a)"),
        ("Google Map Kit", "No API has that name", "similar name"),
    ]:
        field.fill(typed)
        field.press("Enter")
        expect(page.locator("#uses-status")).to_contain_text(said)
        expect(page.locator("#options li").first).to_contain_text(mark)
    field.press("ArrowDown")
    field.press("Enter")
    expect(page.locator("#stack li")).to_have_text(["Twilio", "Google Maps"])


def test_the_page_follows_a_retrained_model(serve, visit, tmp_path):
    def train(*names, **fields):
        apis = [Api(id=name, description="Send SMS", **fields) for name in names]
        Recommender.train(Catalog(apis), "keyword").save(tmp_path)

    train("hidden", "used", "kept", tags=["old"], attributes={"team": "red"})
    server = serve("--model", tmp_path)
    state = {
        "text": "SMS",
        "view": "list",
        "uses": "used",
        "exclude": "hidden",
        "where": "team=red",
    }
    page = visit(server.url, state)
    page.get_by_text("Filters").click()
    expect(page.locator("#choices")).to_contain_text("old (1)")
    train("kept", "new", tags=["fresh"])
    expect(page.locator("#summary")).to_have_text("2 APIs")
    expect(page.locator("#choices option")).to_have_text(["Add…", "fresh (2)"])
    for again in (False, True):
        if again:
            page = visit(server.url, state)
        expect(page.locator(".card h2")).to_have_text(["kept", "new"])
        expect(page.locator(".warning")).to_contain_text(["'used'", "'team'"])


def test_menus_count_what_is_on_offer_and_names_are_told_apart(server, visit):
    page = visit(server.url, {"text": "horoscopes", "view": "list"})
    page.get_by_text("Filters").click()
    options = page.locator("#choices option")
    expect(options.filter(has_text="sms")).to_have_text(["sms (4)"])
    expect(options.filter(has_text="stars")).to_have_count(0)
    page.get_by_label("Include resources").check()
    expect(options.filter(has_text="stars")).to_have_text(["stars (1)"])
    twins = page.locator(".card h2", has_text="Twin")
    expect(twins).to_have_text([re.compile(r"\(twin-[ab]\)")] * 2)


def test_a_filter_that_removes_the_only_fit_is_named(server, visit):
    page = visit(server.url, {"text": "language translation", "where": "tag=music"})
    expect(page.locator(".need")).to_contain_text("DeepL fits, but the filter “tag: music”")
    page.get_by_role("button", name="Ranked list").click()
    expect(page.locator(".warning")).to_contain_text("DeepL fits, but the filter “tag: music”")
    page.get_by_role("button", name="Remove “tag: music”").click()
    page.get_by_label("Hide DeepL").click()
    page.get_by_role("button", name="Plan", exact=True).click()
    expect(page.locator(".need")).to_contain_text("DeepL fits, but you hid it")


def test_hiding_keeps_the_place_and_can_be_undone(server, visit):
    page = visit(server.url, LIST)
    page.get_by_text("Show more").click()
    cards = page.locator(".card")
    expect(cards.nth(12)).to_be_visible()
    count, name = cards.count(), cards.nth(12).get_attribute("aria-label")
    cards.nth(12).get_by_role("button", name="Hide").click()
    expect(cards).to_have_count(count - 1)
    expect(cards.nth(12)).to_be_in_viewport()
    expect(page.get_by_role("button", name="Undo")).to_be_in_viewport()
    page.get_by_role("button", name="Undo").click()
    expect(cards.nth(12)).to_have_attribute("aria-label", name)


def test_a_failing_server_gets_a_plain_message(server, visit):
    page = visit(server.url, {"text": TEXT}, prepare=lambda page: page.clock.install())
    html = {"content_type": "text/html", "body": "<h1>Sign in</h1>"}
    expect(page.locator(".card")).to_have_count(2)
    hung = []
    for fail, message in [
        (lambda route: hung.append(route), "took too long"),
        (lambda route: route.abort(), "cannot be reached"),
        (lambda route: route.fulfill(**html), "other than apirec answered, such as a proxy"),
        (lambda route: route.fulfill(**html, status=502), "(status 502)"),
    ]:
        page.route("**/v1/plan", fail)
        with page.expect_request("**/v1/plan"):
            page.get_by_role("button", name="Plan", exact=True).click()
        if "long" in message:
            page.clock.fast_forward("00:20")
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(page.locator(".card")).to_have_count(0)
        page.unroute("**/v1/plan")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".card")).to_have_count(2)


def test_a_mistyped_link_still_answers(server, visit):
    page = visit(server.url, {"text": TEXT, "uses": "Strpe", "edits": '["need', "chosen": "null"})
    expect(page.locator(".warning")).to_contain_text("Did you mean 'Stripe'")
    expect(page.locator(".card")).to_have_count(2)


def test_at_320_pixels_words_stay_whole_and_descriptions_open(server, visit):
    state = {"text": "songbird habitats", "uses": "stripe", "view": "list"}
    page = visit(server.url, state, viewport={"width": 320, "height": 640})
    card = page.get_by_role("article", name="Birdwatch")
    cut = "text => text.scrollHeight > text.clientHeight"
    assert card.locator(".description").evaluate(cut)
    assert page.evaluate(BROKEN_WORDS) == []
    card.get_by_role("button", name="More").click()
    assert not card.locator(".description").evaluate(cut)


def test_a_language_model_is_asked_after_a_pause_and_given_time(server, visit):
    summary, asked = server.http.get("/v1/catalog").json() | {"llm": True}, []

    def prepare(page):
        page.clock.install(time=0)
        page.route("**/v1/catalog", lambda route: route.fulfill(json=summary))
        page.route("**/v1/plan", lambda route: asked.append(route))

    def ask(*drafts):
        for text in drafts:
            page.get_by_label("Describe the app").fill(text)
            page.clock.run_for(1000)
        with page.expect_request("**/v1/plan"):
            page.clock.run_for(1000)
        expect(page.locator("#status")).to_contain_text("language model is reading")
        return asked[-1]

    page = visit(server.url, prepare=prepare)
    settled(page)
    page.clock.pause_at(3600)
    plan = ask("A gym", TEXT)
    page.clock.fast_forward("04:59")
    plan.continue_()
    expect(page.locator(".card")).to_have_count(2)
    assert [route.request.post_data_json["text"] for route in asked] == [TEXT]

    ask("maps").fulfill(status=502, json={"error": "The language model did not answer."})
    expect(page.get_by_role("alert")).to_have_text("The language model did not answer.Try again")
