import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from apirec import ApirecError, Catalog, Recommender
from apirec.cli import app
from apirec.evaluation.comparison import compare
from apirec.evaluation.labelled import labelled_split
from apirec.evaluation.scoring import score
from apirec.methods.base import Ranking
from apirec.query import LabelledQuery

SMS = {"text": "text messages", "expect": ["Twilio", "nexmo", "plivo"]}


def write(path, *lines):
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


def tasks_of(done):
    return {task["name"]: task for task in json.loads(done.stdout)["tasks"]}


@pytest.fixture(scope="module")
def run(cli, catalog_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    outputs = ["--export", folder / "out", "--report", folder / "report.html"]
    return tasks_of(cli("evaluate", catalog_folder, "--json", *outputs)), folder


def test_the_default_run_compares_four_methods_on_three_tasks(run):
    tasks, _ = run
    assert list(tasks) == ["describe/text", "describe/masked", "complete/app"]
    methods = tasks["describe/text"]["methods"]
    assert list(methods) == ["popular", "keyword", "semantic", "hybrid"]
    ours, popular = methods["hybrid"], methods["popular"]
    gain = ours["against"]["popular"]["recall"]
    assert gain["value"] == pytest.approx(ours["recall"]["value"] - popular["recall"]["value"])
    assert gain["low"] > 0


def test_the_report_shows_the_same_figures(run):
    tasks, folder = run
    recall = tasks["complete/app"]["methods"]["keyword"]["recall"]
    page = (folder / "report.html").read_text("utf-8")
    assert "{value:.3f}<small>{low:.3f} to {high:.3f}".format(**recall) in page
    assert page.count("<svg") == 7


@pytest.mark.parametrize("name", ["describe/masked", "complete/app"])
def test_an_export_gives_the_same_figures_again(cli, run, name):
    tasks, folder = run
    split, task = name.split("/")
    home, expected = folder / "out" / split, tasks[name]["methods"]["keyword"]
    file = home / f"{task}.jsonl"
    again = cli("evaluate", home / "catalog", "--queries", file, "--method", "keyword", "--json")
    assert tasks_of(again)[f"queries/{task}"]["methods"]["keyword"]["ndcg"] == expected["ndcg"]

    queries, lists = (
        map(json.loads, path.read_text().splitlines())
        for path in (file, home / "rankings" / task / "keyword.jsonl")
    )
    recalls = [
        np.isin(query["expect"], line["ranked"][:5]).mean()
        for query, line in zip(queries, lists, strict=True)
    ]
    assert np.mean(recalls) == pytest.approx(expected["recall"]["value"])


def test_queries_that_a_method_cannot_read_are_shown_as_such(catalog, tmp_path):
    uses = {"uses": ["Stripe"], "expect": ["Twilio"]}
    files = [write(tmp_path / "mixed.jsonl", SMS, uses), write(tmp_path / "uses.jsonl", uses)]
    mixed, only = compare(catalog, [labelled_split(catalog, files)], {"keyword": {}}).tasks
    assert mixed.scores["keyword"].per_query("recall", 5).tolist() == [1, 0]
    assert "1 of the 2 queries count as its misses" in mixed.warnings[0]
    assert only.to_json()["methods"]["keyword"] == {
        "answers": False,
        "reason": "cannot answer: it needs a description",
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"text": "maps"}, "line 2: field 'expect'"),
        ({"text": "maps", "expect": ["Mapbx"]}, "line 2: .*Did you mean 'Mapbox'"),
        ({"expect": ["Mapbox"]}, "line 2: Nothing to go on"),
        ({"app": "nobody", "expect": ["Mapbox"]}, "line 2: No app"),
        ([1], "line 2: "),
    ],
)
def test_a_bad_labelled_query_is_named(catalog, tmp_path, line, message):
    with pytest.raises(ApirecError, match=message):
        labelled_split(catalog, [write(tmp_path / "q.jsonl", SMS, line)])


def test_unfair_labelled_queries_get_a_warning(catalog, tmp_path):
    retired = {"text": "weather", "expect": ["Dark Sky"]}
    copied = {"text": catalog.apps[0].description.upper(), "expect": ["Stripe"]}
    split = labelled_split(catalog, [write(tmp_path / "q.jsonl", SMS, retired, copied)], limit=2)
    assert [text[:22] for text in split.warnings] == [
        "q.jsonl, line 2: an ex",
        "q.jsonl, line 3: the t",
    ]
    assert len(split.tasks["q"]) == 2
    assert "sample of 2" in split.how_by_task["q"]


def test_a_report_on_two_files_and_with_ngcf(catalog_folder, tmp_path):
    query = {"uses": ["Stripe"], "expect": ["Twilio"]}
    sizes = {
        f"requests-from-the-support-desk-in-{month}": n for month, n in [("may", 2), ("june", 3)]
    }
    files = [write(tmp_path / f"{name}.jsonl", *[query] * size) for name, size in sizes.items()]
    arguments = [catalog_folder, "--method=ngcf", "--set=epochs=3", "--report", tmp_path / "r.html"]
    arguments += [f"--queries={file}" for file in files]
    assert CliRunner().invoke(app, ["evaluate", *map(str, arguments)]).exit_code == 0

    page = (tmp_path / "r.html").read_text("utf-8")
    assert re.findall(r"tested on (\d+) labelled", page) == ["2", "3"]
    bars = ElementTree.fromstring(re.search("<svg.*?</svg>", page)[0])
    labels = "".join(text.text or "" for text in bars.iter("text"))
    for name in sizes:
        assert name in labels
        assert f"ngcf, queries/{name}: " in "".join(bars.itertext())


def test_a_method_cannot_score_one_hit_twice(catalog):
    model = Recommender.train(catalog, "popular")
    model.method.rank = lambda *_: [Ranking(np.array([3, 3]), np.ones(2), lambda api: [])]
    with pytest.raises(ApirecError, match="ranked an API twice"):
        score(model, [LabelledQuery(**SMS)])


def test_example_apps_carry_a_warning_and_no_encoder_drops_semantic(cli, catalog, tmp_path):
    examples = [app.model_copy(update={"example": True}) for app in catalog.apps]
    Catalog(catalog.apis, examples).save(tmp_path / "c")
    report = tmp_path / "r.html"
    done = cli("evaluate", tmp_path / "c", "--split=describe", "--encoder=none", "--report", report)
    for text in (done.stdout, report.read_text("utf-8")):
        assert "model-written examples" in text
        assert "semantic" not in text
        assert "complete/app" not in text


@pytest.mark.parametrize("apps", [0, 5])
def test_a_tiny_catalog_gets_advice(cli, make_catalog, tmp_path, apps):
    make_catalog(apps).save(tmp_path)
    assert "--queries" in cli("evaluate", tmp_path, status=2).stderr


@pytest.mark.parametrize("option", ["--export", "--report"])
def test_outputs_never_replace_other_files(cli, catalog_folder, tmp_path, option):
    file = write(tmp_path / "queries.jsonl", SMS)
    cli("evaluate", catalog_folder, option, tmp_path if option == "--export" else file, status=2)
    assert list(tmp_path.iterdir()) == [file]
    assert json.loads(file.read_text()) == SMS


def test_a_failing_method_does_not_cost_the_others_their_results(cli, catalog_folder):
    methods = ["--method=semantic", "--method=keyword", "--encoder=none"]
    done = cli("evaluate", catalog_folder, *methods, "--json", status=2)
    results = tasks_of(done)["describe/text"]["methods"]
    assert (results["semantic"]["answers"], results["keyword"]["answers"]) == (False, True)
    assert done.stderr.count("semantic failed: semantic needs an encoder") == 1


def test_a_split_named_twice_runs_once(cli, catalog_folder):
    done = cli("evaluate", catalog_folder, "--method", "popular", *["--split", "complete"] * 2)
    assert done.stdout.count("complete/app") == 1
