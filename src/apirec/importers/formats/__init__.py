"""The outside formats. To add one, write its module and give it a line in `FORMATS`."""

from apirec.importers.formats import (
    asyncapi,
    backstage,
    catalog,
    docker_mcp,
    logs,
    mcp,
    n8n,
    openapi,
    postman,
    repository,
    table,
    tools,
)
from apirec.importers.source import Format

TABLE = table.NAME
BY_HAND = "by hand"
INFERRED = "inferred"

# In the order tried. What none of them recognises may still be a table.
FORMATS = {
    "OpenAPI": openapi.FORMAT,
    "AsyncAPI": asyncapi.FORMAT,
    "Backstage": backstage.FORMAT,
    "n8n": n8n.FORMAT,
    "MCP": mcp.FORMAT,
    "catalog": catalog.FORMAT,
    "Postman": postman.FORMAT,
    "Docker MCP": docker_mcp.FORMAT,
    logs.NAME: logs.FORMAT,
    "tools": tools.FORMAT,
    "GraphQL": Format(rank=3),  # these two are known by their suffix
    "proto": Format(rank=3),
    TABLE: table.FORMAT,
    repository.NAME: repository.FORMAT,
    BY_HAND: Format(rank=0, is_catalog=True),
    INFERRED: Format(rank=6),
}
