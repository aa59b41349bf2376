"""What texts rule out: on labelled starter requests, and wrongly on real apps' descriptions.

On a catalog's apps, an exclusion counts as false when the app does use the API.
"""

import argparse
import time
from pathlib import Path

from plan import REQUESTS, read

from apirec import Catalog
from apirec.reading import Reader
from apirec.text.encoder import DEFAULT_ENCODER, Encoder


def labelled_requests(file: str) -> None:
    catalog = Catalog.load("starter")
    reader = Reader(catalog, Encoder.open(DEFAULT_ENCODER))
    right: dict[bool, list[bool]] = {True: [], False: []}
    for request in read(REQUESTS / file):
        found = {
            catalog.apis[api].id for api in reader.read(request["text"], needs=False).ruled_out
        }
        wanted = set(request["ruled_out"])
        right[bool(wanted)].append(wanted <= found if wanted else not found)
        if not right[bool(wanted)][-1]:
            print(f"  {'missed' if wanted else 'false'}: {request['text']}")
    print(f"{file}: exclusions found: {sum(right[True])} of {len(right[True])}")
    print(f"{file}: look-alikes left alone: {sum(right[False])} of {len(right[False])}")


def real_apps(folder: Path) -> None:
    catalog = Catalog.load(folder)
    reader = Reader(catalog, Encoder.open(DEFAULT_ENCODER))
    started = time.process_time()
    readings = [reader.read(app.text, needs=False) for app in catalog.apps]
    each = 1000 * (time.process_time() - started) / len(readings)
    false = [
        app.id
        for app, reading in zip(catalog.apps, readings, strict=True)
        if any(catalog.apis[api].id in app.apis for api in reading.ruled_out)
    ]
    print(
        f"{folder}: {len(readings):,} descriptions, {each:.2f} ms of CPU each; "
        f"{sum(bool(reading.ruled_out) for reading in readings)} rule something out, "
        f"{len(false)} an API that the app uses: {' '.join(false)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", nargs="*", type=Path, help="catalog folders")
    catalogs = parser.parse_args().catalogs
    for file in ("exclusions.jsonl", "exclusions-development.jsonl"):
        labelled_requests(file)
    for folder in catalogs:
        real_apps(folder)


if __name__ == "__main__":
    main()
