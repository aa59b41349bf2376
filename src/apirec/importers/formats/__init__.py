"""The outside formats. To add one, write its module and give it a line in `FORMATS`."""

from apirec.importers.formats import (
    asyncapi,
    backstage,
    catalog,
    mcp,
    n8n,
    openapi,
    repository,
    table,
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
    TABLE: table.FORMAT,
    repository.NAME: repository.FORMAT,
    BY_HAND: Format(rank=0, is_catalog=True),
    INFERRED: Format(rank=6),
}
