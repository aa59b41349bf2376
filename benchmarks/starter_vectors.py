"""Write the starter's vectors that ship with the package. Run it after the starter's texts change.

It makes a first plan with an empty cache, and keeps all that had to be encoded.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from apirec import Recommender
from apirec.text.encoder import DEFAULT_ENCODER, Encoder
from apirec.text.vector_cache import STARTER_VECTORS
from apirec.text.vectors import quantise


def main() -> None:
    np.savez(STARTER_VECTORS, encoder="")  # so that every text is encoded afresh
    with TemporaryDirectory() as cache:
        os.environ["APIREC_CACHE"] = cache
        Recommender.starter().plan("a shop with card payments")
        (file,) = Path(cache, "vectors").glob("*.sqlite")
        with closing(sqlite3.connect(file)) as db:
            rows = db.execute("SELECT key, vector FROM vectors ORDER BY key").fetchall()
    vectors = np.array([np.frombuffer(vector, np.float16) for _, vector in rows])
    np.savez_compressed(
        STARTER_VECTORS,
        encoder=Encoder.open(DEFAULT_ENCODER).sha256,
        keys=np.array([np.frombuffer(key, np.uint8) for key, _ in rows]),
        vectors=quantise(vectors, np.zeros(1, np.float32)),
    )
    print(f"{len(rows):,} vectors, {STARTER_VECTORS.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
