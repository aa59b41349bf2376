"""Each task through each interface, on small and large inputs, as Markdown tables.

    python benchmarks/interfaces.py starter MODEL...

For each model it gives the median time of the library, the endpoint, the MCP tool (over stdio)
and the whole command. Inputs are drawn from the model's own catalog, so any model will do, and each
is drawn anew. The other commands are then timed on that catalog.
"""

import argparse
import asyncio
import os
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from itertools import islice, repeat
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from mcp import Client as McpClient
from mcp import StdioServerParameters
from processes import APIREC, print_header, print_row, run
from serving import Client, longest_texts, request, serving

from apirec import Catalog, Recommender
from apirec.query import MAX_NAMES
from apirec.server.schemas import MAX_BATCH

type Fields = dict[str, Any]

ROW_SECONDS = 0.4  # a cell takes more samples until it has used this much time
MAX_SAMPLES = 100
SOURCE = Path(__file__).parents[1] / "src"
POSITIONAL = ("text", "api")


def requests_for(catalog: Catalog) -> dict[tuple[str, str], Iterator[Fields]]:
    """For each task and size of input, an endless supply of requests."""
    chance = random.Random(0)
    ids = [api.id for api in catalog.apis]
    longest = longest_texts([api.description for api in catalog.apis])

    def words(count: int) -> str:
        return " ".join(chance.choice(catalog.apis).text.split()[:count])

    def endless(make: Callable[[], Fields]) -> Iterator[Fields]:
        while True:
            yield make()

    kinds: dict[tuple[str, str], Callable[[], Fields]] = {
        ("recommend", "12 words"): lambda: {"text": words(12)},
        ("recommend", "the longest text"): lambda: {"text": next(longest)},
        ("recommend", "2 APIs in use"): lambda: {"uses": chance.sample(ids, 2)},
        ("recommend", f"{MAX_NAMES} APIs in use"): lambda: {
            "uses": chance.choices(ids, k=MAX_NAMES)
        },
        ("plan", "3 sentences"): lambda: {"text": ". ".join(words(10) for _ in range(3))},
        ("plan", "the longest text"): lambda: {"text": next(longest)},
        ("plan", "100 needs"): lambda: {"needs": [words(6)[:200] for _ in range(100)]},
        ("operations", "12 words"): lambda: {"text": words(12)},
        ("operations", "the longest text"): lambda: {"text": next(longest)},
        ("alternatives", "one API"): lambda: {"api": chance.choice(ids)},
        ("show", "one API"): lambda: {"api": chance.choice(ids)},
    }
    return {name: endless(make) for name, make in kinds.items()}


async def timed[T](send: Callable[[T], Awaitable[object]], inputs: Iterator[T]) -> str:
    """The median milliseconds. A `send` that fails gives something false."""
    seconds: list[float] = []
    for given in islice(inputs, MAX_SAMPLES):
        started = time.perf_counter()
        if not await send(given):
            raise SystemExit(f"This request failed: {str(given)[:300]}")
        seconds.append(time.perf_counter() - started)
        if sum(seconds) > ROW_SECONDS:
            break
    return milliseconds(median(seconds))


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{int(seconds < 0.01)}f}"


def arguments(fields: Fields) -> list[str]:
    """A request as a command takes it."""
    flags = {"uses": "--uses", "needs": "--need"}
    options = [f"{flag}={each}" for name, flag in flags.items() for each in fields.get(name, ())]
    return [*options, "--", *(fields[name] for name in POSITIONAL if name in fields)]


async def time_tasks(folder: Path) -> None:
    model = Recommender.load(folder)
    supplies, apis = requests_for(model.catalog), model.catalog.apis
    tool_server = StdioServerParameters(
        command=APIREC[0], args=[*APIREC[1:], "mcp", "--model", str(folder)], env=dict(os.environ)
    )
    print(f"{len(apis):,} APIs, {model.engine.operations.index.size:,} operations; in ms:\n")
    print_header("task", "input", "library", "HTTP", "MCP", "command")
    started = time.perf_counter()
    with serving(folder, None) as (_, port):
        print_row(
            "`serve`", "until it answers", "", "", "", milliseconds(time.perf_counter() - started)
        )
        http = Client(port)
        async with McpClient(tool_server) as mcp:
            tools = {tool.name for tool in (await mcp.list_tools()).tools}
            for (task, size), supply in supplies.items():

                async def library(fields: Fields, task: str = task) -> object:
                    return getattr(model, task)(**fields)

                async def endpoint(fields: Fields, task: str = task) -> object:
                    if task == "show":
                        return await http.send(request(f"/v1/apis/{quote(fields['api'])}"))
                    return await http.send(request(f"/v1/{task}", fields))

                async def tool(fields: Fields, task: str = task) -> object:
                    return not (await mcp.call_tool(task, fields)).is_error

                interfaces = [library, endpoint, tool][: 2 + (task in tools)]
                if "longest" not in size:  # the smaller input comes first, and warms each up
                    for send in interfaces:
                        await send(next(supply))
                cells = [await timed(send, supply) for send in interfaces]
                command = run(*APIREC, task, "--model", folder, *arguments(next(supply)))
                print_row(f"`{task}`", size, *[*cells, ""][:3], milliseconds(command.seconds))

        short = supplies["recommend", "12 words"]
        batches = ({"queries": list(islice(short, MAX_BATCH))} for _ in range(MAX_SAMPLES))
        others = {
            ("`/v1/batch`", f"{MAX_BATCH} texts"): (request("/v1/batch", b) for b in batches),
            ("`/v1/apis?q=`", "3 letters"): (
                request(f"/v1/apis?q={quote(api.title[:3])}") for api in apis[::7]
            ),
            ("`/v1/apis?q=`", "a near miss"): (
                request(f"/v1/apis?q={quote(f'q{api.title[:30]}')}") for api in apis[::7]
            ),
            ("`/v1/filters`", "one constraint"): repeat(
                request("/v1/filters", {"constraints": ["no key"]})
            ),
            **{
                (f"`{path}`", ""): repeat(request(path))
                for path in ("/v1/catalog", "/healthz", "/metrics")
            },
        }
        for (path, size), prepared in others.items():
            print_row(path, size, "", await timed(http.send, prepared), "", "")
    print()


def time_other_commands(folder: Path, scratch: Path) -> None:
    catalog, source = Recommender.load(folder).catalog, scratch / "catalog"
    catalog.save(source)
    commands = {
        "`scan` of apirec's own source": ["scan", SOURCE, "--model", folder],
        "`import` of the catalog": ["import", source, "-o", scratch / "imported"],
        "`train`, with its vectors cached": ["train", source, "-o", scratch / "trained"],
    }
    if catalog.apps:
        baseline = [source, "--method=keyword"]
        commands["`evaluate` of `keyword`"] = ["evaluate", *baseline]
        commands["`tune` of `keyword`"] = ["tune", *baseline, "-o", scratch / "settings.json"]
    print_header("command", "seconds", "peak MB")
    for name, command in commands.items():
        done = run(*APIREC, *command)
        print_row(name, f"{done.seconds:.1f}", f"{done.megabytes:,.0f}")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("models", nargs="+", metavar="MODEL", help="a folder, or starter")
    parser.add_argument("--tasks-only", action="store_true", help="skip the other commands")
    options = parser.parse_args()
    for name in options.models:
        with TemporaryDirectory() as scratch:
            folder = Path(name)
            if name == "starter":
                Recommender.starter().save(folder := Path(scratch, name))
            asyncio.run(time_tasks(folder))
            if not options.tasks_only:
                time_other_commands(folder, Path(scratch))


if __name__ == "__main__":
    main()
