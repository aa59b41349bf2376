"""Real files of each format. Counts of documents were taken apart from the readers."""

import pytest

from apirec import Recommender
from apirec.importers import read_sources


@pytest.fixture(scope="module")
def read(shared):
    def read(folder):
        catalog, report = read_sources([shared / folder])
        return {api.id: api for api in catalog.apis}, {app.id: app for app in catalog.apps}, report

    return read


def test_openapi_examples(read):
    apis, _, report = read("samples/openapi/oai")
    assert (report.found["OpenAPI"].apis, len(apis)) == (20, 10)
    assert len(apis["swagger-petstore"].sources) == 8
    assert apis["uspto-data-set-api"].url == "https://developer.uspto.gov/ds-api"
    assert apis["flight-api"].tags == ("flights", "international", "domestic", "delays")


def test_twilio(read):
    apis, _, _ = read("samples/openapi/twilio")
    assert len(apis) == 3
    assert len(apis["twilio-api"].operations) > 180
    assert "Send a message (CreateMessage)" in apis["twilio-api"].operations
    assert apis["twilio-api"].attributes["auth"] == "basic"


def test_power_platform(read):
    apis, _, report = read("samples/openapi/power-platform")
    assert len(apis) == 29
    assert [("IN-D" in each.source, each.line) for each in report.broken] == [(True, 51)]


def test_asyncapi(read):
    apis, _, _ = read("samples/asyncapi")
    assert [len(api.operations) for api in apis.values()] == [1, 2, 4]


def test_backstage(read):
    apis, apps, report = read("samples/backstage")
    # 116 Components and 31 APIs are declared, some more than once; so are 8 Resources.
    assert (report.found["Backstage"].apps, report.found["Backstage"].apis) == (116, 39)
    assert (len(apps), len(report.placeholders)) == (109, 6)
    assert apps["wayback-search"].apis == ("wayback-archive",)
    assert apps["www-artist"].apis == ("artist-lookup",)
    assert apps["list-api"].apis == ("parser", "pocket-db-primary")
    assert {"pb", "checkoutservice"} < set(apps["frontend"].apis)
    assert apis["hello-world"].deprecated
    assert (apis["artists-db"].resource, apis["artist-lookup"].resource) == (True, False)


def test_n8n(read):
    apis, apps, report = read("samples/n8n")
    assert (len(apps), report.placeholders, report.near_matches) == (120, [], [])
    by_file = {app.sources[0]: app for app in apps.values()}
    assert by_file["n8n/10089.json"].apis == (
        "browser-act",
        "google-gemini",
        "google-sheets",
        "slack",
        "woocommerce",
    )
    assert all(app.text for app in apps.values())
    assert not [id_ for id_ in apis if id_.endswith(("trigger", "tool")) or id_ in ("set", "code")]


def test_mcp(read):
    apis, _, report = read("samples/mcp")
    assert (len(apis), len(report.left_out)) == (80, 2)  # two entries have no name
    assert apis["io.github.github/github-mcp-server"].name == "GitHub"


def test_public_tables(read):
    apis, _, report = read("upstream/marcelscruz")
    assert report.found["table"].apis == 1690
    assert apis["1clickimpact-ai-energy"].attributes == {"auth": "apiKey", "cors": "yes"}
    _, apps, report = read("upstream/nengz")
    assert report.found["table"].apps == 6416
    assert apps["praxedo"].apis == ("salesforce",)


def test_a_model_of_all_samples_answers_sensibly(shared):
    model = Recommender.train(read_sources([shared / "samples"])[0])
    for text, api in {
        "generate a QR code": "goqr",
        "look up the city for a postal code": "zippopotamus",
        "put callers in a queue and record the call": "twilio-api",
    }.items():
        assert api in [result.id for result in model.recommend(text, k=3).results]
    (best,) = model.recommend("delete a recording transcription", k=1).results
    assert any("operation" in reason and "ranscription" in reason for reason in best.reasons)
