"""What docs/plan.md promises, on the starter."""

from hypothesis import given
from hypothesis import strategies as st

from apirec import Api, App, Catalog, Recommender

NEEDS = [
    "card payments",
    "text message reminders",
    "sign-in for members",
    "a map of our shops",
    "order confirmation emails",
    "product search",
    "uploading documents",
    "a rain forecast",
    "transcripts of calls",
    "video meetings",
    "crash reporting",
    "converting currencies",
    "signing contracts online",
    "parcel tracking",
    "notifications on the phone",
]
UNMET = ["falconry licences", "cheese ripening records"]
FRAMES = [
    "A site for our club with {}.",
    "We are a small team and launch in spring. We need {}. The logo is blue.",
    "# Harbour\n\nAn app for marinas.\n\n## To do\n\n- Dark mode\n- {}\n\n## Licence\n\nMIT",
]

needs = st.lists(st.sampled_from(NEEDS + UNMET), min_size=1, max_size=4, unique=True)


def compose(frame, parts):
    *first, last = parts
    if frame.startswith("#"):
        return frame.format("\n- ".join(parts))
    return frame.format(f"{', '.join(first)} and {last}" if first else last)


texts = st.builds(compose, st.sampled_from(FRAMES), needs)


@given(texts, st.lists(st.sampled_from(["Stripe", "Supabase", "Twilio"])), st.booleans())
def test_a_need_that_is_found_is_listed(starter, text, uses, filtered):
    plan = starter.plan(text, uses=uses, where={"auth": ["none"]} if filtered else {})
    listed = [part for need in plan.needs for part in need.text.split("; ")]
    assert {need.text for need in starter.engine.reader.read(text).needs} <= set(listed)
    for need in plan.needs:
        assert (need.pick is not None, need.met_by is not None) == (
            need.status == "picked",
            need.status == "met",
        )


@given(st.sampled_from(FRAMES), needs)
def test_a_need_that_is_met_alone_is_met_inside_a_longer_text(starter, frame, parts):
    kinds = {tag for pick in starter.plan(compose(frame, parts)).results for tag in pick.tags}
    for part in set(parts) - set(UNMET):
        assert starter.plan(part).results[0].tags[0] in kinds


@given(texts, st.data())
def test_using_an_offered_alternative_meets_its_need(starter, text, data):
    offers = [
        (need, other) for need in starter.plan(text, k=20).needs for other in need.alternatives
    ]
    if offers:
        need, other = data.draw(st.sampled_from(offers))
        met = [each for each in starter.plan(text, uses=[other.id]).needs if each.met_by]
        assert set(need.text.split("; ")) <= {p for each in met for p in each.text.split("; ")}
        assert {each.met_by.id for each in met} == {other.id}


def test_an_api_in_use_meets_whatever_it_can(starter):
    for text, api in [
        ("Online shop with product search", "elasticsearch"),
        ("A todo app with login", "supabase"),
    ]:
        assert [need.met_by.id for need in starter.plan(text, uses=[api]).needs] == [api]


def test_each_deprecated_api_in_use_is_flagged_with_a_successor(starter):
    deprecated = [api.id for api in starter.catalog.apis if api.deprecated]
    for answer in (starter.plan("maps", uses=deprecated), starter.recommend(uses=deprecated)):
        assert {api.id for api in answer.in_use if api.deprecated} == set(deprecated)
        assert all(api.successor.id not in deprecated for api in answer.in_use)


@given(st.data())
def test_a_substitute_in_use_is_named_as_such(starter, data):
    api = data.draw(st.sampled_from(["Twilio", "Stripe", "SendGrid", "Auth0", "Algolia", "Mapbox"]))
    other = data.draw(st.sampled_from(starter.alternatives(api, k=3).results))
    first = starter.alternatives(api, uses=[other.id], k=1).results[0]
    assert (first.id, first.reasons[0]) == (other.id, "already in use")
    plan = starter.plan(f"something instead of {api}", uses=[other.id])
    assert [need.met_by.id for need in plan.needs] == [other.id]
    (used,) = starter.recommend(f"something instead of {api}", uses=[other.id]).in_use
    assert [each.name for each in used.can_replace] == [api]


def test_an_apis_own_caller_is_not_its_substitute():
    apis = [
        Api(id="ledger", description="Post and list ledger entries", tags=["ledger"]),
        Api(id="ledger-gateway", description="Post and list ledger entries", tags=["ledger"]),
        Api(id="books", description="Post and list ledger entries", tags=["ledger"]),
        Api(id="rooms", description="Book a meeting room"),
    ]
    gateway = App(id="gateway", apis=["ledger"], provides=["ledger-gateway"])
    for apps, expected in [([], {"books", "ledger-gateway"}), ([gateway], {"books"})]:
        model = Recommender.train(Catalog(apis, apps), "keyword")
        assert {result.id for result in model.alternatives("ledger").results} == expected
