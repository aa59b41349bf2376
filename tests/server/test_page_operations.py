"""Operations on the page, in a real Chromium."""

import json

from markdown_it import MarkdownIt
from playwright.sync_api import expect

TASK = {"text": "get the cast of the movie Alien", "view": "operations"}
CREDITS, SEARCH = "GET /movies/{movie_id}/cast", "GET /movies"


def test_a_task_gives_its_calls_in_order_with_their_links(server, visit, download):
    page = visit(server.url)
    page.get_by_role("button", name="Operations").click()
    page.get_by_label("Describe the task").fill(TASK["text"])
    calls = page.locator(".calls .card")
    expect(calls.locator("h3")).to_have_text([SEARCH, CREDITS])
    expect(calls.locator(".links")).to_have_text(
        ["You supplytitle", "movie_idfrom results[].id of call 1"]
    )
    calls.first.get_by_role("button", name="Outputs").click()
    expect(calls.first.locator(".outputs dt")).to_have_text(["results[].id"])
    calls.first.get_by_role("button", name="Inputs").click()
    expect(calls.first.locator(".inputs dd")).to_contain_text("string, required<img")

    query = {"text": TASK["text"], "format": "anthropic"}
    tools = server.http.post("/v1/operations", json=query).json()["tools"]
    assert tools and json.loads(download(page, "Anthropic")) == tools


def test_the_search_can_be_kept_to_one_api_or_the_stack(server, visit):
    page = visit(server.url, {"text": TASK["text"], "uses": "films", "api": "aviary"})
    apis = page.locator('.operation [data-action="details"]')
    page.get_by_role("button", name="Find its calls").click()
    expect(apis).to_have_text(["Ornithologically Birdwatch"] * 10)
    expect(page.locator(".warning").first).to_contain_text("No operation clearly fits")
    page.get_by_label("Remove only in").click()
    page.get_by_role("button", name="Only your stack").click()
    expect(apis).to_have_text(["Films"] * 2)
    page.reload()
    expect(page.locator("#limits li")).to_have_text(["only in: Films"])


def test_a_needs_call_stays_with_its_api_and_is_exported(server, visit, download):
    page = visit(server.url, {"text": "the cast of a movie"})
    expect(page.locator(".call")).to_contain_text(CREDITS)
    page.get_by_label("Add Films").click()
    expect(page.locator(".owned .call")).to_contain_text(CREDITS)
    page.get_by_role("button", name="Stack 1").click()
    expect(page.locator(".cards .call")).to_contain_text("You supplymovie_id")
    assert json.loads(download(page, "JSON"))["apis"][0]["calls"][0]["id"] == CREDITS
    assert f"<code>{CREDITS}</code>" in MarkdownIt().render(download(page, "Markdown"))

    # The user's own choice, which the planner would not make, gets a call of its own.
    chosen = json.dumps(["songbird habitats", "films"])
    edits = json.dumps(["need", "", "songbird habitats"])
    page = visit(server.url, {"uses": ["films", "aviary"], "chosen": chosen, "edits": edits})
    expect(page.locator(".call")).to_contain_text(SEARCH)
