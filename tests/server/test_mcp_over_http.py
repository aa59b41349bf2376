import anyio
import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

TOKEN = "a-token-for-this-test-only"
QUESTION = {"text": "send text messages", "k": 2}


def test_serve_speaks_mcp_behind_its_token(serve, model, model_folder):
    server = serve("--model", model_folder, env={"APIREC_TOKEN": TOKEN})
    signed = {"Authorization": f"Bearer {TOKEN}"}
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert server.http.post("/mcp", json=ping).status_code == 401
    from_a_page = signed | {"Origin": "https://elsewhere.example"}
    assert server.http.post("/mcp", json=ping, headers=from_a_page).status_code == 403

    async def ask(mode):
        async with httpx2.AsyncClient(headers=signed, trust_env=False) as http:
            transport = streamable_http_client(f"{server.url.rstrip('/')}/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                assert "scan" not in [tool.name for tool in (await client.list_tools()).tools]
                with pytest.raises(MCPError, match="No tool is called"):
                    await client.call_tool("scan", {"path": str(model_folder)})
                return (await client.call_tool("recommend", QUESTION)).structured_content

    expected = [each.id for each in model.recommend(**QUESTION).results]
    for mode in ("auto", "legacy"):
        assert [each["id"] for each in anyio.run(ask, mode)["results"]] == expected
    answer = server.http.post("/v1/operations", json=QUESTION, headers=signed).json()
    assert answer == model.operations(**QUESTION).model_dump()
