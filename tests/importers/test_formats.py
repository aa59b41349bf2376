import json

import pytest

from apirec import ApirecError

AI = "@n8n/n8n-nodes-langchain"


def test_an_openapi_document_becomes_one_api(team):
    team.write("specs/paths/refunds.yaml", {"post": {"$ref": "../shared.yaml#/a~1b"}})
    team.write("specs/shared.yaml", {"a/b": {"description": "Refund a **charge**. Then more."}})
    document = team.spec("Pay", description="Takes [payments](https://pay.test).", version="1.10")
    document |= {
        "openapi": "3.2.0",
        "servers": [{"url": "https://{zone}.pay.test", "variables": {"zone": {"default": "eu"}}}],
        "paths": {
            "/charges": {
                "get": {"summary": "List charges", "tags": ["billing"]},
                "query": {"operationId": "searchPDFCharges"},
                "additionalOperations": {"COPY": {"summary": "Copy a charge"}},
                "parameters": [],
            },
            "/refunds": {"$ref": "paths/refunds.yaml"},
            "/v1/payouts/{id}": {"delete": {}},
            "/loop": {"$ref": "#/paths/~1loop"},
        },
        "webhooks": {"paid": {"post": {"summary": "A charge was paid"}}},
        "components": {"securitySchemes": {"a": {"type": "oauth2"}, "b": {"type": "apiKey"}}},
    }
    team.write("specs/openapi.yaml", document)
    team.run("specs")
    (api,) = team.apis.values()
    assert (api.description, api.url) == ("Takes payments.", "https://eu.pay.test")
    assert (api.tags, api.attributes) == (
        ("billing",),
        {"auth": "api-key, oauth", "version": "1.10"},
    )
    assert set(api.operations) == {
        "List charges",
        "Search PDF charges",
        "Copy a charge",
        "Refund a charge",
        "Delete payouts",
        "A charge was paid",
    }


def test_generated_specs_are_named_by_their_folder_and_localhost_merges_nothing(team):
    for service in ("orders", "users"):
        team.write(f"r/{service}/openapi.json", team.spec("OpenAPI definition", "localhost:8080"))
    team.run("r")
    assert list(team.apis) == ["orders", "users"]


def test_asyncapi_2_reads_yaml_anchors(team):
    text = """asyncapi: 2.6.0
info: {title: NO}
servers: {live: {url: "broker.test:9092", protocol: kafka}}
x-common: &common {summary: A user signed up}
channels:
  signups: {subscribe: {<<: *common}}
  orders/shipped: {publish: {message: {summary: An order left}}}
"""
    team.run(team.write("events", text))
    assert team.apis["no"].operations == (
        "A user signed up",
        "Publish orders shipped: An order left",
    )
    assert team.apis["no"].url == "kafka://broker.test:9092"


def test_backstage_references_follow_the_descriptor_format(team):
    entity = team.entity
    entities = [
        entity("API", "Orders", {"namespace": "shop"}, lifecycle="deprecated", owner="group:web"),
        entity("API", "orders"),
        None,
        entity("Resource", "db"),
        entity("Component", "backend", providesApis=["orders"], dependsOn=["db", "api:orders"]),
        entity("Component", "mailer", {"description": "Sends mail"}, dependencyOf=["backend"]),
        entity("Component", "cart", {"namespace": "shop"}, consumesApis=["ORDERS", "default/gone"]),
        entity("Component", "web", dependsOn=["Component:backend", "mailer", "resource:queue"]),
        entity("Component", "idle", owner="Group:default/web"),
        entity("System", "store"),
    ]
    report = team.run(team.write("anything.yaml", entities))
    assert {app.id: (app.apis, app.provides) for app in team.apps.values()} == {
        "backend": (("db", "mailer"), ("orders",)),
        "idle": ((), ()),
        "mailer": ((), ("mailer",)),
        "shop/cart": (("gone", "shop/orders"), ()),
        "web": (("mailer", "orders", "queue"), ()),
    }
    assert [api.id for api in team.apis.values() if api.resource] == ["db", "queue"]
    assert [each.source for each in report.placeholders] == ["gone", "queue"]
    assert team.apis["mailer"].description == "Sends mail"
    assert team.apis["shop/orders"].deprecated
    assert team.apis["shop/orders"].attributes == {"lifecycle": "deprecated", "owner": "shop/web"}
    assert team.apps["idle"].attributes == {"owner": "web"}


def test_backstage_export_is_read_by_its_relations(team):
    def related(kind, name, **relations):
        listed = [{"type": key, "targetRef": target} for key, target in relations.items()]
        return team.entity(kind, name) | {"relations": listed}

    entities = [
        related("API", "pay", apiProvidedBy="component:default/billing"),
        related("Component", "billing", ownedBy="group:default/money"),
        related("Component", "web", dependsOn="component:default/billing"),
        related("Component", "app", consumesApi="api:default/pay"),
    ]
    team.run(team.write("export.json", {"items": entities, "totalItems": 4}))
    assert {app.id: app.apis for app in team.apps.values()} == {
        "app": ("pay",),
        "billing": (),
        "web": ("pay",),
    }


def test_backstage_definitions_give_operations(team):
    team.write(
        "r/ship.proto", "service S {\n  // Quotes a parcel\n  rpc GetQuote(A) returns (B);\n}"
    )
    schema = 'type Query {\n  "Find a film"\n  film(id: ID): Film\n  allFilms: [Film]\n}'
    entities = [
        team.entity("API", "ship", definition={"$text": "./ship.proto"}),
        team.entity("API", "films", definition=schema),
        team.entity("API", "pay", definition=json.dumps(team.spec("Pay", "", ["Charge a card"]))),
    ]
    team.write("r/catalog-info.yaml", entities)
    team.run("r")
    assert [api.operations for api in team.apis.values()] == [
        ("Film: Find a film", "All films"),
        ("Charge a card",),
        ("Get quote: Quotes a parcel",),
    ]


def test_n8n_variants_are_one_service_and_core_nodes_none(team):
    nodes = ["slack", "slackTrigger", "slackTool", "if", "scheduleTrigger", "dateTimeTool"]
    nodes += [f"{AI}.{kind}" for kind in ("lmChatOpenAi", "embeddingsOpenAi", "agent", "toolCode")]
    nodes += [
        f"{AI}.memoryPostgresChat",
        "postgres",
        ("httpRequest", {"url": "https://api.openai.com"}),
    ]
    nodes += [("stickyNote", {"content": "## Daily digest\nPosts a **summary**."})]
    export = team.workflow(None, *nodes, tags=[{"name": "ops"}], createdAt="2025-02-03T10:00:00Z")
    export["nodes"].append({"type": "n8n-nodes-base.gmail", "disabled": True})
    team.run(team.write("7.json", export))
    app = team.apps["7"]
    assert (app.name, app.description) == ("Daily digest", "Daily digest Posts a summary.")
    assert (app.apis, app.tags) == (("gmail", "openai", "postgres", "slack"), ("ops",))
    assert str(app.created) == "2025-02-03"


@pytest.mark.parametrize(
    ("url", "services"),
    [
        ("=https://api.heygen.com/{{ $json.id }}", ["heygen"]),
        ("=https://api.heygen.com{{ $json.path }}", ["heygen"]),
        ("=https://{{ $json.shop }}.myshopify.com/admin", ["shopify"]),
        ("https://acme.zendesk.com/api/v2", ["zendesk"]),
        ("https://api.bmkg.go.id/", ["bmkg"]),
        ("https://billing.acme.com/", ["acme-billing"]),
        ("https://sheets.googleapis.com/v4", ["google-sheets"]),
        ("https://www.googleapis.com/youtube/v3/search", ["youtube"]),
        ("={{ $json.url }}", []),
        ("=https://{{ $json.host }}/v1", []),
        ("=https://api.{{ $json.domain }}/v1", []),
        ("=https://{{ $json.name }}.com/v1", []),
        ("http://localhost:11434/api", []),
        ("http://10.0.0.7/api", []),
    ],
)
def test_request_hosts_are_services(team, url, services):
    team.run(team.write("w.json", team.workflow("W", ("httpRequest", {"url": url}))))
    assert list(team.apis) == services


@pytest.mark.parametrize(
    "wrap",
    [lambda w: [w], lambda w: {"data": [w]}, lambda w: {"workflow": {"name": "W", "workflow": w}}],
)
def test_n8n_wrappers(team, wrap):
    team.run(team.write("w.json", wrap(team.workflow("W", "slack"))))
    assert team.apps["w"].apis == ("slack",)


def test_mcp_listings_keep_the_latest_live_version(team):
    def listed(name, version, **facts):
        server = {"name": name, "version": version, "description": f"Version {version}"}
        return {"server": server, "_meta": {"io.modelcontextprotocol.registry/official": facts}}

    servers = [
        listed("com.acme/mcp", "1.10.0", isLatest=True),
        listed("com.acme/mcp", "1.9.0", isLatest=False),
        listed("com.other/mcp", "1.0.0", status="deprecated"),
        listed("com.spam/mcp", "1.0.0", status="deleted"),
    ]
    team.run(team.write("listing.json", {"servers": servers, "metadata": {"count": 4}}))
    assert [(api.name, api.description, api.deprecated) for api in team.apis.values()] == [
        ("acme mcp", "Version 1.10.0", False),
        ("other mcp", "Version 1.0.0", True),
    ]


def test_references_that_multiply_are_refused(team):
    item = {"additionalOperations": {f"M{n}": {} for n in range(3000)}}
    paths = {f"/{n}": {"$ref": "#/x-item"} for n in range(3000)}
    team.write("spec.json", team.spec("Many") | {"paths": paths, "x-item": item})
    with pytest.raises(ApirecError, match="limit of 500,000 parts"):
        team.run("spec.json")


KEY = {"type": "apiKey", "in": "header", "name": "X-Key"}


@pytest.mark.parametrize(
    ("root", "operation", "auth"),
    [
        ([{"x-key": []}], None, "api-key"),
        ([{}], [{"login": []}], "oauth"),
        ([{"login": []}], [{"x-key": []}], "api-key"),
        (None, [{}, {"x-key": []}], "api-key, none"),
        ([], None, "none"),
    ],
)
def test_auth_is_what_the_operations_require(team, root, operation, auth):
    spec = team.spec("Geo")
    spec["components"] = {"securitySchemes": {"x-key": KEY, "login": {"type": "oauth2"}}}
    for holder, security in ((spec, root), (spec["paths"]["/0"]["get"], operation)):
        holder |= {} if security is None else {"security": security}
    team.run(team.write("geo.json", spec))
    assert team.apis["geo"].attributes["auth"] == auth


def test_a_spec_that_is_silent_on_auth_has_unknown_auth(team):
    team.run(team.write("geo.json", team.spec("Geo")))
    assert "auth" not in team.apis["geo"].attributes


@pytest.mark.parametrize(
    ("versions", "latest"),
    [(["1.9.0", "1.10.0"], "1.10.0"), (["2.0.0", "3.0.0-beta.1"], "2.0.0"), (["v3", "v12"], "v12")],
)
@pytest.mark.parametrize("order", [1, -1])
def test_the_latest_release_wins_in_any_order_of_files(team, versions, latest, order):
    for number, version in enumerate(versions[::order]):
        spec = team.spec("Geo", "geo.test", [f"Find in {version}"], version=version)
        team.write(f"s/{number}.json", spec)
    team.run("s")
    geo = team.apis["geo"]
    assert (geo.attributes["version"], list(geo.operations)) == (latest, [f"Find in {latest}"])


def test_specs_that_share_only_a_title_and_a_host_stay_apart(team):
    for name in ("riddle", "barcode"):
        paths = {f"/{name}": {"get": {"summary": f"Make a {name}"}}}
        team.write(f"s/{name}.json", team.spec("Toys", "toys.test") | {"paths": paths})
    team.run("s")
    assert list(team.apis) == ["toys-barcode", "toys-riddle"]


def test_what_is_deprecated_or_archived_is_not_current(team):
    spec = team.spec("Office", operations=["Send a telex", "Book a desk", "[Deprecated] Page"])
    spec["paths"]["/0"]["get"]["deprecated"] = True
    team.write("s/office.json", spec)
    team.write("s/modem.json", team.spec("Modem - Deprecated"))
    team.write("s/retired.json", team.spec("Retired staff"))
    team.write("s/flow.json", team.workflow("Old", "slack", isArchived=True))
    team.run("s")
    assert list(team.apis["office"].operations) == ["Book a desk"]
    assert {api.name: api.deprecated for api in team.apis.values()} == {
        "Modem - Deprecated": True,
        "Office": False,
        "Retired staff": False,
    }
    assert not team.apps


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ({"nextCursor": "b"}, {"nextCursor": None}),
        ({"totalItems": 2, "pageInfo": {"nextCursor": "b"}}, {"totalItems": 2}),
        ({"metadata": {"total": 2}}, {"metadata": {"total": 2}}),
    ],
)
def test_one_page_of_an_export_is_refused_and_all_of_them_are_read(team, first, last):
    team.write("s/1.json", {"items": [team.entity("API", "geo")], **first})
    with pytest.raises(ApirecError, match=r"incomplete.*every page"):
        team.run("s/1.json")
    team.write("s/2.json", {"items": [team.entity("API", "pay")], **last})
    team.run("s")
    assert list(team.apis) == ["geo", "pay"]


def test_a_spec_is_read_whatever_its_file_name_markup_or_servers(team):
    spec = team.spec("Tunes", description="<warning>Beta.</warning> Use <your-id> here")
    spec["servers"] = [{"url": "http://tunes.test/v1"}, {"url": "//tunes.test/v1"}]
    team.write("s/package.json", spec)
    team.run("s")
    tunes = team.apis["tunes"]
    assert (tunes.url, tunes.description) == ("https://tunes.test/v1", "Beta. Use <your-id> here")


def test_asyncapi_traits_and_alternative_messages_keep_their_summaries(team):
    either = {"oneOf": [{"summary": "A door opened"}, {"summary": "A door closed"}]}
    channels = {
        "doors": {"subscribe": {"message": either}},
        "locks": {"publish": {"traits": [{"summary": "Lock a door"}]}},
    }
    spec = {"asyncapi": "2.6.0", "info": {"title": "House"}, "channels": channels}
    team.run(team.write("house.yaml", spec))
    assert list(team.apis["house"].operations) == [
        "Subscribe doors: A door opened; A door closed",
        "Lock a door",
    ]


def test_backstage_substitutes_files_in_any_field(team):
    team.write("s/about.md", "Sells **tickets**")
    team.write("s/uses.txt", "- geo\n- pay\n")
    about, uses = {"description": {"$text": "about.md"}}, {"$yaml": "./uses.txt"}
    team.write("s/info.yaml", team.entity("Component", "kiosk", about, consumesApis=uses))
    team.run("s")
    kiosk = team.apps["kiosk"]
    assert (kiosk.description, kiosk.apis) == ("Sells tickets", ("geo", "pay"))


def test_one_backstage_owner_is_one_value_however_it_is_spelt(team):
    spellings = ["Web", "group:web", "retail/web", "Group:Retail/Web"]
    inside = {"namespace": "retail"}
    entities = [team.entity("API", f"a{n}", inside, owner=o) for n, o in enumerate(spellings)]
    team.run(team.write("info.yaml", entities))
    assert {api.attributes["owner"] for api in team.apis.values()} == {"retail/web"}


GRAPHQL = '''
schema { query: Root }
type Root {
  """Finds a stop, such as {"near": "me"}"""
  stop(where: Place = {name: "x)"}): Stop  lines: [Line]
  trams: [Line] @deprecated(reason: "gone")
}
extend type Mutation { buyTicket(id: ID!): Ticket }
'''
PROTO = """syntax = "proto3";
service Transit {
  // Finds a stop.
  rpc GetStop (Ask) returns (Stop) { option (http) = { get: "/v1/{name=stops/*}" }; }
  /* rpc ListTrams (Ask) returns (Stop); */
  rpc BuyTicket (stream Ask) returns (Ticket);
}"""


@pytest.mark.parametrize(
    ("definition", "lines"),
    [
        (GRAPHQL, ['Stop: Finds a stop, such as {"near": "me"}', "Lines", "Buy ticket"]),
        (PROTO, ["Get stop: Finds a stop", "Buy ticket"]),
    ],
)
def test_graphql_and_proto_are_parsed(team, definition, lines):
    team.run(team.write("a.yaml", team.entity("API", "transit", definition=definition)))
    assert list(team.apis["transit"].operations) == lines
    report = team.run(team.write("a.yaml", team.entity("API", "x", definition=definition[:-12])))
    assert "cannot be parsed" in report.left_out[0].message


def test_n8n_services_meet_their_starter_entries(team):
    nodes = [
        "sentryIo",
        "awsSqs",
        "awsRekognition",
        "zohoCrm",
        "jiraSoftware",
        "microsoftSharePoint",
    ]
    report = team.run("starter", team.write("w.json", team.workflow("Alerts", *nodes)))
    used = [team.apis[id_] for id_ in team.apps["alerts"].apis]
    assert [api.sources for api in used] == [("starter",)] * len(nodes)
    assert not report.placeholders
