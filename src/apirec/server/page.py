"""Serving the page's files."""

from pathlib import Path

import xxhash
from fastapi import FastAPI, HTTPException, Request, Response

_FOLDER = Path(__file__).parent / "static"
# Not the system's table: some call a script text/plain, and a browser then refuses to run it.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


def add_page(app: FastAPI) -> None:
    """Serve the page at / and its files under /static, from memory."""
    files = {
        file.name: (file.read_bytes(), _MEDIA_TYPES[file.suffix])
        for file in _FOLDER.iterdir()
        if file.suffix in _MEDIA_TYPES
    }

    async def send(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in files:
            raise HTTPException(404)
        content, media_type = files[name]
        headers = {"ETag": f'"{xxhash.xxh3_64_hexdigest(content)}"'}
        if headers["ETag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=media_type)

    for path in ("/", "/static/{name}"):
        app.add_api_route(path, send, methods=["GET", "HEAD"], include_in_schema=False)
