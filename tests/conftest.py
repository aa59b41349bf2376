import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from apirec import Api, App, Catalog

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

SHARED = Path(os.environ.get("APIREC_SHARED", Path(__file__).parents[2] / "shared"))

# kind: (what an app asks for, what its APIs do, their names, the most used first)
KINDS = {
    "payments": ("card payments", "Charge cards and take payments", ["Stripe", "Adyen", "Mollie"]),
    "sms": ("SMS reminders", "Send SMS text messages to phones", ["Twilio", "Vonage", "Plivo"]),
    "maps": ("a map of locations", "Draw maps and find locations", ["Google Maps", "Mapbox"]),
    "weather": ("the weather forecast", "Weather forecast by city", ["OpenWeather", "Meteo"]),
    "photos": ("photo uploads", "Store and resize photo uploads", ["Cloudinary", "Imgix"]),
    "music": ("music playlists", "Search songs and music playlists", ["Spotify", "Deezer"]),
}
STACKS = [("payments", "sms"), ("maps", "weather"), ("photos", "music"), ("payments", "maps")]
SUBJECTS = ["clinic", "gym", "school", "bakery", "garage", "club", "farm", "hotel", "salon", "shop"]


def _slug(name):
    return name.lower().replace(" ", "-")


def _make_catalog(apps=120, seed=0):
    rng = random.Random(seed)
    apis = [
        Api(
            id=_slug(name),
            name=name,
            description=does,
            tags=[kind],
            aliases=["Nexmo"] if name == "Vonage" else [],
            attributes={"auth": "none" if name == "Meteo" else "api-key"},
        )
        for kind, (_, does, names) in KINDS.items()
        for name in names
    ]
    apis += [
        Api(id="dark-sky", name="Dark Sky", description="Weather forecast", deprecated=True),
        Api(id="deepl", name="DeepL", description="Translate documents between languages"),
    ]
    records = []
    for number in range(apps):
        stack, subject = STACKS[number % len(STACKS)], rng.choice(SUBJECTS)
        used = [rng.choice(KINDS[kind][2] + KINDS[kind][2][:1] * 2) for kind in stack]
        wants = " and ".join(KINDS[kind][0] for kind in stack)
        records.append(
            App(
                id=f"app-{number}",
                name=f"{subject.title()} {number}",
                description=f"A {subject} app for {rng.randrange(999)} people with {wants}",
                apis=map(_slug, used),
            )
        )
    return Catalog(apis, records)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """A cache for this run alone. Parallel workers share it, so each text is encoded once."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "apirec-cache"
    folder.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("APIREC_CACHE", str(folder))
        patch.delenv("APIREC_ENCODER", raising=False)
        yield folder


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the third-party data folder; set APIREC_SHARED to it")
    return SHARED


@pytest.fixture(scope="session")
def make_catalog():
    """16 APIs of six kinds, and any number of apps that each use two kinds."""
    return _make_catalog


@pytest.fixture(scope="session")
def catalog():
    return _make_catalog()


@pytest.fixture(scope="session")
def catalog_folder(catalog, tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    catalog.save(folder)
    return folder


@pytest.fixture(scope="session")
def model(catalog):
    from apirec import Recommender

    return Recommender.train(catalog)


@pytest.fixture(scope="session")
def model_folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    model.save(folder)
    return folder


@pytest.fixture(scope="session")
def starter(private_cache):
    from apirec import Recommender

    with FileLock(private_cache / "tests.lock"):  # one worker trains it
        return Recommender.starter()


@pytest.fixture(scope="session")
def cli():
    """Run the real command, and check its exit status and that it shows no traceback."""

    def run(*arguments, status=0, env=None, **options):
        done = subprocess.run(
            [sys.executable, "-m", "apirec", *map(str, arguments)],
            capture_output=True,
            text=True,
            env={**os.environ, **(env or {})},
            **options,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
