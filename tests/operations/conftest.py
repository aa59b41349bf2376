import json

import pytest

from apirec import Catalog, Recommender

TEXT = {"type": "string"}


def _object(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def _endpoint(summary, *, query=(), body=None, returns=None, **more):
    def content(schema):
        return {"content": {"application/json": {"schema": schema}}}

    return {
        "summary": summary,
        "parameters": [{"name": n, "in": "query", "required": True, "schema": TEXT} for n in query],
        "requestBody": body and content(body),
        "responses": {"200": content(returns or {})},
        **more,
    }


def _spec(title, paths):
    for path, item in paths.items():
        names = [part[1:-1] for part in path.split("/") if part.startswith("{")]
        item["parameters"] = [{"name": name, "in": "path", "schema": TEXT} for name in names]
    return {"openapi": "3.1.0", "info": {"title": title}, "paths": paths}


def _page(**fields):
    return _object(results={"type": "array", "items": _object(id=TEXT, **fields)})


def _tool(name, description, *required, **properties):
    schema = _object(required, **dict.fromkeys(required, TEXT), **properties)
    return {"name": name, "description": description, "inputSchema": schema}


SOURCES = {
    "films.json": _spec(
        "Films",
        {
            "/search/movie": {
                "get": _endpoint("Search for movies", query=["query"], returns=_page())
            },
            "/search/person": {
                "get": _endpoint("Search for people", query=["query"], returns=_page())
            },
            "/movie/{movie_id}/credits": {"get": _endpoint("Get the cast and director of a movie")},
            "/movie/{movie_id}/reviews": {"get": _endpoint("Get the reviews of a movie")},
            "/person/{id}/images": {"get": _endpoint("Get the photos of a person")},
        },
    ),
    "phone.json": _spec(
        "Phone",
        {
            "/recordings": {
                "get": _endpoint("List recordings", returns=_page()),
                "post": _endpoint("Create a recording", returns=_object(id=TEXT)),
            },
            "/recordings/{id}": {
                "get": _endpoint("Fetch a recording"),
                "delete": _endpoint("Delete a recording", operationId="wipeTape"),
            },
            "/transcripts": {
                "post": _endpoint(
                    "Transcribe a recording",
                    body=_object(["recording_id", "language"], recording_id=TEXT, language=TEXT),
                )
            },
            "/messages": {
                "post": _endpoint("Send an SMS", body=_object(["phone_number"], phone_number=TEXT))
            },
            "/faxes": {"post": _endpoint("Send a fax", deprecated=True)},
        },
    ),
    "crm.json": _spec(
        "Rolodex",
        {
            "/contacts": {
                "get": _endpoint("Look up customer contacts", returns=_page(phone_number=TEXT))
            }
        },
    ),
    "code.json": [
        _tool("delete_repository", "Delete a GitHub repository", "owner", "repo"),
        _tool("create_branch", "Create a branch in a repository", "repo", "branch"),
        _tool("search", "Search source code", "q", **{"filter[lang]": TEXT}),
        _tool("Wiki.Get page " + "x" * 70, "Read a wiki page"),
    ],
    "web.json": [
        _tool("search", "Search the web", "q"),
        _tool("zorblat", "Runs job 7"),
        _tool("quuxify", "Runs job 8"),
    ],
}


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    for name, document in SOURCES.items():
        (folder / name).write_text(json.dumps(document))
    return folder


@pytest.fixture(scope="session")
def tools_model(sources):
    return Recommender.train(Catalog.from_sources(sources))


@pytest.fixture(scope="session")
def tools_folder(tools_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools-model")
    tools_model.save(folder)
    return folder
