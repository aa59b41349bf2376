"""Time `apirec scan`: beside @specfy/stack-analyser, and on a repository of 50,000 files.

    python benchmarks/scanning.py CHECKOUTS [--peer FOLDER] [--files 50000]

CHECKOUTS holds real repositories. FOLDER is where `npm install @specfy/stack-analyser` was run.
The large repository is made of their source files, copied in turn with their paths.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

from apirec import Catalog
from apirec.scanning import walk
from apirec.scanning.scanner import Scanner, is_source

BOTH_READ = re.compile(
    r"package\.json|composer\.json|Cargo\.toml|Gemfile|go\.mod|requirements\.txt|"
    r"\.env\.example|docker-compose.*\.ya?ml|.*\.tf"
)
PEER_LIBRARY = """
import { analyser, FSProvider } from "@specfy/stack-analyser";
import "@specfy/stack-analyser/dist/autoload.js";
const started = performance.now();
for (const path of process.argv.slice(1)) await analyser({ provider: new FSProvider({ path }) });
console.log("\\n" + (performance.now() - started) / 1000);
"""
# A child's ru_maxrss starts from its parent's, so the command reports its own peak (Linux only).
COMMAND = """
import atexit, runpy, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
runpy.run_module("apirec", run_name="__main__")
"""
ROUNDS = 3


def copy(source: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def run(*command: object, cwd: Path | None = None) -> tuple[float, str, str]:
    """A command's seconds, output and messages."""
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, check=True)
    return time.perf_counter() - started, done.stdout.decode(), done.stderr.decode()


def scan_command(folder: Path) -> tuple[float, str, str]:
    return run(sys.executable, "-c", COMMAND, "scan", folder, "--json")


def compare(label: str, repositories: list[Path], peer: Path) -> None:
    scanner = Scanner(Catalog.load("starter").apis)
    command = peer / "node_modules/@specfy/stack-analyser/dist/cli.js"

    def library() -> float:
        started = time.perf_counter()
        for each in repositories:
            scanner.scan(each)
        return time.perf_counter() - started

    def peer_library() -> float:
        script = ["node", "--input-type=module", "-e", PEER_LIBRARY, *repositories]
        return float(run(*script, cwd=peer)[1].split()[-1])

    ours, theirs = map(min, zip(*((library(), peer_library()) for _ in range(ROUNDS)), strict=True))
    print(f"{label}, library: {ours:.2f} s, peer {theirs:.2f} s, {theirs / ours:.1f} times")
    with tempfile.TemporaryDirectory() as out:
        pairs = [
            (scan_command(each)[0], run("node", command, each, cwd=Path(out))[0])
            for each in repositories
        ]
    ours, theirs = (sum(each) / len(pairs) for each in zip(*pairs, strict=True))
    print(f"{label}, each command: {ours:.2f} s, peer {theirs:.2f} s, {theirs / ours:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--files", type=int, default=50_000)
    options = parser.parse_args()
    repositories = sorted(options.checkouts.resolve().iterdir())
    files = [
        (each.name, file) for each in repositories for file in walk.walk(each, is_source, print)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        large, common = Path(scratch, "large"), Path(scratch, "common")
        copies = ((number, name, file) for number in count() for name, file in files)
        for added in (options.files // 10, options.files - options.files // 10):
            for number, name, file in islice(copies, added):
                copy(file.location, large / f"{name}-{number}" / file.path)
            seconds, output, messages = scan_command(large)
            megabytes = int(re.findall(r"VmHWM:\s*(\d+)", messages)[0]) / 1000
            read = json.loads(output)["files"]
            print(f"{read:,} files read: {seconds:.1f} s, {megabytes:.0f} MB at most")
        if options.peer:
            for name, file in files:
                if BOTH_READ.fullmatch(file.name):
                    copy(file.location, common / name / file.path)
            compare("Files that both read", sorted(common.iterdir()), options.peer.resolve())
            compare("Whole checkouts", repositories, options.peer.resolve())


if __name__ == "__main__":
    main()
