"""Ranking from specs alone, or with the first few apps."""

import json

import pytest

from apirec import Api, App, Catalog, Recommender

OFFICE = [
    Api(id="Abacus", description="Prepares quarterly tax returns"),
    Api(id="Beacon", description="Pushes notifications to mobile phones"),
    Api(id="Cellar", description="Archives old documents in cold storage"),
    Api(id="Dialect", description="Translates text between languages"),
    Api(id="Foyer", description="Registers guests at the reception desk"),
    Api(id="Gauge", description="Collects metrics from servers and draws graphs"),
]
ENCODERS = pytest.mark.parametrize("settings", [{}, {"encoder": "none"}], ids=["encoder", "words"])


def train(*apis, apps=(), settings=None):
    return Recommender.train(Catalog([*OFFICE, *apis], apps), settings=settings)


def best(model, text):
    return model.recommend(text).results[0]


def test_a_clear_match_scores_well_and_a_poor_one_does_not():
    model = train()
    assert best(model, "translate documents into French").score > 0.5
    assert best(model, "breed racing pigeons").score < 0.35


def test_a_purpose_outweighs_one_stray_operation():
    model = train(
        Api(
            id="Paddock",
            description="Manages riding stables.",
            operations=["Add a horse", "List stalls", "Book a lesson", "Send an SMS reminder"],
        ),
        Api(
            id="Quill",
            description="Delivers SMS text messages to your customers.",
            operations=["Send a message", "List replies", "Rent a number"],
        ),
    )
    assert best(model, "send SMS messages such as reminders").id == "Quill"
    assert best(model, "book a riding lesson").id == "Paddock"


def test_operations_tell_the_purpose_of_an_api_with_no_description():
    crops = ["Sow a field", "List harvests", "Record irrigation", "Order fertiliser"]
    shop = ["List harvests", "Print a poster", "Book a band", "Sell a ticket", "Hire a tent"]
    assert (
        best(train(Api(id="b", operations=shop), Api(id="a", operations=crops)), "farming").id
        == "a"
    )


@ENCODERS
def test_the_providers_host_is_part_of_the_name(settings):
    hosts = {"one": "https://api.velmora.com/v1", "two": "https://eu.api.quintrell.co.uk"}
    apis = [Api(id=id, name="Parcels API", url=url) for id, url in hosts.items()]
    model = train(*apis, settings=settings)
    assert [best(model, f"{name} parcels").id for name in ("Velmora", "quintrell")] == list(hosts)


@ENCODERS
def test_a_name_that_is_an_ordinary_word_is_not_a_mention_by_itself(settings):
    model = train(
        Api(id="Booking", description="Posts entries to the general ledger"),
        Api(id="Innkeeper", description="Hotel room booking with live availability"),
        settings=settings,
    )
    answer = model.recommend("hotel booking for a travel site")
    assert answer.results[0].id == "Innkeeper"
    assert not [r for result in answer.results for r in result.reasons if r.startswith("named")]
    assert best(model, "move our data to Booking").reasons[0] == 'named in the text: "Booking"'


def test_a_name_is_a_mention_without_its_last_word_api():
    found = best(train(Api(id="z", name="Zorblat API")), "we want to try zorblat next")
    assert (found.id, found.reasons[0]) == ("z", 'named in the text: "zorblat"')


@ENCODERS
def test_camel_case_and_operation_ids_are_searchable(settings):
    garage = Api(id="garage", operations=["List bays", "Cancel a pass (voidParkingPermit)"])
    model = train(Api(id="KioskQueueDisplay"), garage, settings=settings)
    found = best(model, "queue")
    assert (found.id, found.reasons) == ("KioskQueueDisplay", ["matching words: queue"])
    for text in ("voidParkingPermit", "parking permit"):
        assert f'matching operation: "{garage.operations[1]}"' in best(model, text).reasons
    assert model.recommend("ListBays") == model.recommend("List Bays")


@ENCODERS
@pytest.mark.parametrize("count", [1, 5])
def test_a_few_apps_do_not_overrule_the_specs(settings, count):
    apps = [
        App(id=str(n), description=f"Portal {n} for guests and staff", apis=["Abacus", "Gauge"])
        for n in range(count)
    ]
    model = train(apps=apps, settings=settings)
    if count == 1:  # five apps of this very kind may well know better
        assert best(model, "translate the text of our staff portal").id == "Dialect"
    assert best(model, "push notifications").id == "Beacon"


@ENCODERS
@pytest.mark.parametrize(
    ("description", "text"),
    [
        ("Считает налоги по договорам", "доставка по городу"),
        ("Plant Schichten für das Lager", "Rezepte für das Abendessen"),
        ("The one for all of them", "all of the"),
    ],
)
def test_confidence_never_rests_on_a_stop_word(settings, description, text):
    answer = train(Api(id="x", description=description), settings=settings).recommend(text)
    assert not answer.confident
    assert not [r for result in answer.results for r in result.reasons if "matching" in r]


def test_an_acronym_that_is_a_stop_word_elsewhere_is_searchable():
    model = train(Api(id="x", description="Mounts a NAS"), settings={"encoder": "none"})
    assert best(model, "our NAS").reasons == ["matching words: nas"]


@ENCODERS
def test_confidence_tells_a_need_that_is_met_from_one_that_is_not(settings):
    model = train(settings=settings)
    for text in ("notifications", "prepare a tax return", "archive old documents"):
        assert model.recommend(text).confident, text
    for text in ("giraffes", "find a dentist for my horse", "we had a lovely walk. " * 9):
        assert not model.recommend(text).confident, text


def test_examples_of_one_api_add_to_its_text_and_are_not_usage():
    wishes = ["Know when the building opens", "Print a name sticker", "Tell me who came in today"]
    examples = [
        App(id=str(n), description=text, apis=["Foyer"], example=True)
        for n, text in enumerate(wishes * 10)
    ]
    plain, taught = train(), train(apps=examples)
    assert best(taught, "name stickers").id == "Foyer"
    assert best(taught, "name stickers").score > best(plain, "name stickers").score + 0.2
    for text in ("translate a letter", "server graphs", "keep old files"):
        assert best(taught, text).id == best(plain, text).id


def test_example_apps_raise_recall_on_real_data(shared):
    from apirec.evaluation.scoring import score
    from apirec.query import LabelledQuery

    folder = shared / "benchmarks/toollens-no-history"
    apis = Catalog.load(folder / "catalog").apis
    examples, queries = (
        [kind(**json.loads(line)) for line in (folder / name).read_bytes().splitlines()]
        for kind, name in ((App, "examples.jsonl"), (LabelledQuery, "text.jsonl"))
    )
    plain, taught = (
        score(Recommender.train(Catalog(apis, apps)), queries[::3], depth=5).mean("recall", 5)
        for apps in ([], examples)
    )
    assert taught > plain


@pytest.mark.parametrize(
    ("folder", "text", "settings", "name", "reason"),
    [
        ("incidental-op", "send transactional email such as password resets", {}, "Pigeon", ""),
        ("common-word", "product search for my shop", {}, "Finder", ""),
        ("provider", "Corvane orders", {}, "corvane", ""),
        ("camel", "badge", {}, "", "matching words: badge"),
        ("camel", "room booking", {"encoder": "none"}, "meetingRoomBooking", ""),
        ("operation-id", "revokeLanyard", {}, "", "matching operation"),
    ],
)
def test_small_real_catalogs(shared, folder, text, settings, name, reason):
    catalog = Catalog.from_sources(shared / "cases/ranking" / folder)
    found = best(Recommender.train(catalog, settings=settings), text)
    assert name in f"{found.name} {found.url}"
    assert any(reason in given for given in found.reasons)
