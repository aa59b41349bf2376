"""Measure `apirec operations`.

    python benchmarks/operations.py tasks TASKS FOLDER [--peer]
    python benchmarks/operations.py links LINKS TASKS FOLDER
    python benchmarks/operations.py logs CATALOG QUERIES
    python benchmarks/operations.py train SPECS OUTPUT
    python benchmarks/operations.py queries MODEL

tasks    Recall@5 over each task's steps, and the time of a warm query. A line of TASKS has `text`,
         `steps` (each a list of acceptable ids) and `source`, a path under FOLDER. `--peer` runs
         graph-tool-call beside it, which must be installed with sentence-transformers.
links    Precision and recall of the links among each task's true calls.
logs     Recall@5 once a catalog has been recast as one list of tools and one message log.
train    Time and memory of importing and training into OUTPUT, with an empty cache.
queries  The time of a warm query across a whole model, for the development tasks.
"""

import json
import resource
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from processes import APIREC, print_header, print_row, run

from apirec import Catalog, Recommender
from apirec.operations.chaining import Call, feeds
from apirec.operations.clauses import given
from apirec.operations.fields import Interface

DEVELOPMENT = Path(__file__).parent / "requests" / "operations-development.jsonl"
K = 5


def rows_of(file):
    return [json.loads(line) for line in Path(file).read_text(encoding="utf-8").splitlines()]


def ours(source):
    model = Recommender.train(Catalog.from_sources(source))
    return lambda text: [each.id for each in model.operations(text, k=K).results]


@cache
def peer_encoder():
    from graph_tool_call.retrieval.embedding import wrap_embedding

    return wrap_embedding("sentence-transformers/all-MiniLM-L6-v2")


def peer(source):
    from graph_tool_call import ToolGraph

    graph, ids = ToolGraph(), {}
    for file in sorted(source.rglob("*.json")) or [source]:
        document = json.loads(file.read_bytes())
        if "paths" in document:
            for tool in graph.ingest_openapi(
                document, on_conflict="prefix", source_label=file.stem
            ):
                ids[tool.name] = f"{tool.metadata['method'].upper()} {tool.metadata['path']}"
        else:
            graph.ingest_mcp_tools(document["tools"])
    graph.enable_embedding(peer_encoder())
    return lambda text: [ids.get(each.name, each.name) for each in graph.retrieve(text, top_k=K)]


def tasks(file, folder, *flags):
    rows = rows_of(file)
    print_header("system", "Recall@5", "every step", "median ms", "p95 ms")
    for name, build in {"apirec": ours, **({"graph-tool-call": peer} if flags else {})}.items():
        recalls, seconds = [], []
        for source in dict.fromkeys(row["source"] for row in rows):
            ask = build(Path(folder, source))
            ask("find the latest report and send it to the team")
            for row in (row for row in rows if row["source"] == source):
                started = time.perf_counter()
                found = set(ask(row["text"]))
                seconds.append(time.perf_counter() - started)
                recalls.append(np.mean([bool(found & set(step)) for step in row["steps"]]))
        accuracy = (f"{np.mean(each):.3f}" for each in (recalls, np.equal(recalls, 1)))
        print_row(name, *accuracy, *(f"{1000 * s:.1f}" for s in np.percentile(seconds, [50, 95])))


def links(file, tasks_file, folder):
    @cache
    def calls_of(source):
        listed = Catalog.from_sources(Path(folder, source)).operations
        return {each.id: Call(api, Interface.of(each)) for api in listed for each in listed[api]}

    def last(path):
        return path.rpartition(".")[2].removesuffix("[]")

    true = {(r["task"], r["from"], last(r["output"]), r["to"], r["input"]) for r in rows_of(file)}
    found = set()
    for number, row in enumerate(rows_of(tasks_file), 1):
        calls = [calls_of(row["source"])[step[0]] for step in row["steps"]]
        for place, call in enumerate(calls):
            for name, source, output in feeds(call, calls[:place], given(row["text"]))[0]:
                ends = calls[source].interface.id, last(output), call.interface.id
                found.add((number, *ends, name))
    right = len(true & found)
    print(f"precision {right / len(found):.3f}, recall {right / len(true):.3f} of {len(true)}")


def logs(folder, queries):
    catalog = Catalog.load(folder)
    tools = [
        {"name": api.id, "description": api.text, "input_schema": {"type": "object"}}
        for api in catalog.apis
    ]
    conversations = (
        [
            {"role": "user", "content": app.text},
            {"role": "assistant", "content": [{"type": "tool_use", "name": t} for t in app.apis]},
        ]
        for app in catalog.apps
    )
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "tools.json"), Path(scratch, "log.jsonl")
        files[0].write_text(json.dumps(tools))
        files[1].write_text("\n".join(json.dumps({"messages": each}) for each in conversations))
        model, recalls = Recommender.train(Catalog.from_sources(*files)), []
    for row in rows_of(queries):
        found = {each.id for each in model.operations(row["text"], k=K).results}
        recalls.append(np.mean([tool in found for tool in set(row["expect"])]))
    print(f"Recall@5 {np.mean(recalls):.3f} on {len(recalls):,} queries")


def train(specs, output):
    catalog, model, empty = (Path(output, name) for name in ("catalog", "model", "cache"))
    print_header("step", "seconds", "CPU seconds", "peak MB")
    for step in (["import", specs, "-o", catalog], ["train", catalog, "-o", model]):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = run(*APIREC, *step, cache=empty)
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        print_row(step[0], *(f"{each:.0f}" for each in (done.seconds, used, done.megabytes)))


def queries(folder):
    model, seconds = Recommender.load(folder), []
    for text in ["warm up", *(row["text"] for row in rows_of(DEVELOPMENT))]:
        started = time.perf_counter()
        model.operations(text)
        seconds.append(time.perf_counter() - started)
    median, high = 1000 * np.percentile(seconds[1:], [50, 95])
    count = sum(map(len, model.catalog.operations.values()))
    print(f"{count:,} operations: first {seconds[0]:.1f} s, median {median:.1f} ms, p95 {high:.1f}")


if __name__ == "__main__":
    verbs = {verb.__name__: verb for verb in (tasks, links, logs, train, queries)}
    if len(sys.argv) < 3 or sys.argv[1] not in verbs:
        sys.exit(__doc__)
    verbs[sys.argv[1]](*sys.argv[2:])
