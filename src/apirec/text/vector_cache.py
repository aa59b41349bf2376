"""Vectors of catalog texts, kept on disk so that retraining encodes only what is new."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np

from apirec.arrays import Floats
from apirec.files import cache_folder
from apirec.progress import log
from apirec.text.encoder import Encoder, Role
from apirec.text.encoder.config import EncoderConfig

STARTER_VECTORS = Path(__file__).with_name("starter-vectors.npz")
"""The default encoder's vectors of the starter's texts, as 8-bit integers, to spare a first run."""


def encode_cached(encoder: Encoder, texts: Sequence[str], role: Role = "document") -> Floats:
    """`encoder.encode(texts, role)` at half precision, which is what the cache and models hold."""
    file = cache_folder() / "vectors" / f"{encoder.sha256[:16]}.sqlite"
    config = encoder.record.config
    # The same files give other vectors under another configuration or prompt.
    salt = "" if config == EncoderConfig() else f"{config.model_dump_json()}{config.prompt(role)}\0"
    keys = [hashlib.sha256((salt + t).encode(errors="replace")).digest()[:16] for t in texts]
    vectors = np.zeros((len(texts), encoder.size), np.float16)
    with _ignoring_errors(file), _connect(file) as db:
        query = "SELECT CAST(vector AS BLOB) FROM vectors WHERE key = ? AND length(vector) = ?"
        for key, vector in zip(keys, vectors, strict=True):
            if found := db.execute(query, (key, vector.nbytes)).fetchone():
                vector[:] = np.frombuffer(found[0], np.float16)

    shipped = _shipped(encoder.sha256)
    for key, vector in zip(keys, vectors, strict=True):
        if key in shipped:  # even if cached, so that a model does not depend on the cache
            vector[:] = shipped[key]

    # What is not a unit vector is absent or damaged.
    sound = np.isclose(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32), 1, atol=0.005)
    missing: dict[bytes, list[int]] = {}
    for index in np.flatnonzero(~sound).tolist():
        missing.setdefault(keys[index], []).append(index)
    if not missing:
        return vectors
    cached = len(set(keys)) - len(missing)
    log.info(f"Encoding texts: {len(missing):,} new, {cached:,} cached.")
    fresh = encoder.encode([texts[places[0]] for places in missing.values()], role).astype(
        np.float16
    )
    for places, vector in zip(missing.values(), fresh, strict=True):
        vectors[places] = vector
    with _ignoring_errors(file), _connect(file) as db, db:
        rows = zip(missing, (vector.tobytes() for vector in fresh), strict=True)
        db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    return vectors


@cache
def _shipped(encoder_sha256: str) -> dict[bytes, Floats]:
    with np.load(STARTER_VECTORS) as file:
        if file["encoder"] != encoder_sha256:
            return {}
        vectors = file["vectors"].astype(np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return dict(zip(map(bytes, file["keys"]), vectors.astype(np.float16), strict=True))


@contextmanager
def _connect(file: Path) -> Iterator[sqlite3.Connection]:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(file, timeout=60)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        yield db


@contextmanager
def _ignoring_errors(file: Path) -> Iterator[None]:
    """Ignore cache errors so that training goes on, and remove a damaged cache."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        log.warning("Could not use the vector cache %s (%s).", file, error)
    except sqlite3.DatabaseError:
        log.warning("The vector cache %s was damaged; starting a new one.", file)
        with suppress(OSError):
            file.unlink()
