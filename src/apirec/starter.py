"""The starter catalog's model, cached between runs."""

import shutil
from contextlib import suppress
from pathlib import Path

import xxhash

from apirec import migration, store, training
from apirec.catalog.catalog import STARTER
from apirec.errors import ApirecError
from apirec.files import cache_folder
from apirec.methods import DEFAULT_METHOD
from apirec.progress import log
from apirec.sources import Catalog
from apirec.text.encoder import DEFAULT_ENCODER

_PACKAGE = Path(__file__).parent
_SHAPED_BY = (
    "catalog/starter/*.jsonl",
    "catalog/*.py",
    "methods/hybrid/*.*",
    "operations/*.*",
    "text/**/*.py",
    "text/*.npz",
    "arrays.py",
    "store.py",
)
_MODELS_KEPT = 3  # two installs, or two encoders, may share the cache


def load(encoder: str | None) -> store.Stored:
    """The cached model for this encoder, which is trained first if need be."""
    encoder = encoder or DEFAULT_ENCODER
    folder = cache_folder() / f"starter-{_fingerprint(encoder)}"
    with suppress(ApirecError):  # absent or damaged: either way it is trained again
        return migration.load(folder)
    log.info("Training on the starter catalog (first use only).")
    model = training.train(Catalog.load(STARTER), DEFAULT_METHOD, {"encoder": encoder}, seed=0)
    try:
        store.save(folder, model, bundle_encoder=True)
    except (OSError, ApirecError) as error:
        log.warning("Could not cache the model (%s). Set APIREC_CACHE to another folder.", error)
    _remove_stale(folder)
    return model


def _remove_stale(current: Path) -> None:
    with suppress(OSError):  # another process may be at the same job
        others = set(current.parent.glob("starter-" + "[0-9a-f]" * 16)) - {current}
        newest_first = sorted(others, key=lambda folder: -folder.stat().st_mtime)
        for folder in newest_first[_MODELS_KEPT - 1 :]:
            shutil.rmtree(folder)


def _fingerprint(encoder: str) -> str:
    """A hash of all that the model is made from, so an upgrade never reads a stale one."""
    digest = xxhash.xxh3_64(
        str(Path(encoder).resolve() if Path(encoder).is_dir() else encoder).encode()
    )
    for pattern in _SHAPED_BY:
        for file in sorted(_PACKAGE.glob(pattern)):
            digest.update(file.read_bytes())
    return digest.hexdigest()
