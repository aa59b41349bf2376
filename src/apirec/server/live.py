"""The model being served, replaced when its folder is retrained."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import xxhash

from apirec import store
from apirec.errors import ApirecError
from apirec.llm.client import LanguageModel
from apirec.progress import log
from apirec.recommender import Recommender
from apirec.server import memory
from apirec.server.directory import Directory
from apirec.server.metrics import Metrics
from apirec.server.settings import Settings

_POLL_SECONDS = 0.5
_LONGEST_RETRY_SECONDS = 60


@dataclass(frozen=True)
class Served:
    """A request takes one of these and keeps it, so a swap never changes a request midway."""

    model: Recommender
    directory: Directory
    version: str


class LiveModel:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._settings = settings
        self._metrics = metrics
        self._llm = LanguageModel(*settings.llm) if settings.llm else None
        self._failed: str | None = None
        self._failed_at = self._retry_at = 0.0
        memory.share_one_heap()
        self.current = self._load(self._version_on_disk())

    @property
    def stale(self) -> bool:
        return self._failed is not None

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keep up with the model folder, in the background."""
        stop = threading.Event()

        def follow() -> None:
            tidied_for = None
            while not stop.wait(_POLL_SECONDS):
                # A pause after the swap, by when requests have let go of the old model.
                if tidied_for != self.current.version:
                    tidied_for = self.current.version
                    memory.release()
                self.refresh()

        threading.Thread(target=follow, name="model-watcher", daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def refresh(self) -> None:
        """Swap in the folder's model if it is new and sound."""
        version, now = self._version_on_disk(), time.monotonic()
        if version == self.current.version:
            self._failed = None
            return
        if version == self._failed and now < self._retry_at:
            return
        try:
            self.current = self._load(version)
        except Exception as error:  # whatever is wrong with the new model, the old one works
            if version != self._failed:
                self._failed, self._failed_at = version, now
                self._metrics.reloads.labels("failed").inc()
                log.warning("Keeping the model that is loaded. %s", error)
            # A copy under way heals with no new manifest, so try again, ever less often.
            self._retry_at = now + min(now - self._failed_at, _LONGEST_RETRY_SECONDS)
        else:
            self._failed = None
            self._metrics.reloads.labels("ok").inc()

    def _version_on_disk(self) -> str:
        if self._settings.model is None:
            return "starter"
        try:
            manifest = store.read_manifest(self._settings.model)
        except ApirecError, OSError:
            return "unreadable"  # loading it says why
        return xxhash.xxh3_64_hexdigest(manifest.model_dump_json().encode())

    def _load(self, version: str) -> Served:
        folder, encoder = self._settings.model, self._settings.encoder
        model = Recommender.load(folder, encoder) if folder else Recommender.starter(encoder)
        _rehearse(model)
        model = model.with_llm(self._llm)  # after the rehearsal, which must send nothing
        directory = Directory(model, self._settings.starter)
        log.info("Serving the model %s, of %s APIs.", version, f"{len(model.catalog.apis):,}")
        return Served(model, directory, version)


def _rehearse(model: Recommender) -> None:
    """Show that the model answers, and build its lazy indexes before a request waits for them."""
    api = model.catalog.apis[0]
    text = "Maps with payments and messages"
    model.recommend(text, uses=[api.id], where={"tag": []})
    with suppress(ApirecError):  # not every method plans
        model.plan(text)
    with suppress(ApirecError):
        model.alternatives(api.title)
    model.operations(text)
