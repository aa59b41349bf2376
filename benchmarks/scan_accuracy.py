"""Precision and recall of `apirec scan` on labelled repositories.

    python benchmarks/scan_accuracy.py CHECKOUTS [--labels FILE] [--misses]

CHECKOUTS holds a folder OWNER+NAME for each repository, at its labelled commit. A labelled service
that the starter lacks counts as missed. One labelled `optional` counts neither way.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from apirec import Catalog
from apirec.scanning.scanner import Scanner
from apirec.text.names import name_key

LABELS = Path(__file__).parent / "requests" / "repositories.jsonl"


def keys(*names: str | None) -> set[str]:
    return {name_key(name) for name in names if name}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--labels", type=Path, default=LABELS)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    apis = Catalog.load("starter").apis
    scanner, total = Scanner(apis), Counter()
    names = {api.id: keys(api.id, api.name, *api.aliases) for api in apis}
    known = set().union(*names.values())
    for row in map(json.loads, options.labels.read_text("utf-8").splitlines()):
        scan = scanner.scan(options.checkouts / row["repo"].replace("/", "+"))
        found = set().union(*(names[use.id] for use in scan.uses))
        uses = [keys(use["id"], use["name"]) for use in row["uses"]]
        allowed = keys(*row["optional"]).union(*uses)
        missed = [min(use) for use in uses if not use & found]
        wrong = [use.id for use in scan.uses if not names[use.id] & allowed]
        total.update(uses=len(uses), right=len(uses) - len(missed), wrong=len(wrong))
        total.update(unknown=sum(not use & known for use in uses))
        if options.misses and (missed or wrong):
            print(row["repo"], "missed", missed, "wrong", wrong)
    right, uses = total["right"], total["uses"]
    print(
        f"precision {right / (right + total['wrong']):.3f}, recall {right / uses:.3f}: {right} of "
        f"{uses} uses, {total['wrong']} wrong; the starter lacks the services of {total['unknown']}"
    )


if __name__ == "__main__":
    main()
