import json
import os
import re
import signal
import sys

import pytest

from apirec import Api, App, Catalog, Recommender
from apirec.files import MAX_LINE_BYTES

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and pipes")


def test_the_command_answers_as_the_library_does_without_pytorch(cli, model, model_folder):
    done = cli(
        *["recommend", "SMS reminders", "--model", model_folder, "--json", "-k", 3],
        *["--uses", "stripe", "--exclude", "Plivo", "--where", "tag=sms", "--where", "Tag=maps"],
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )
    expected = model.recommend(
        "SMS reminders", uses=["Stripe"], exclude=["plivo"], where={"tag": ["sms", "maps"]}, k=3
    )
    assert json.loads(done.stdout) == expected.model_dump()
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "onnxruntime" in imported
    assert not imported & {"torch", "pandas", "sklearn", "fastapi"}


def test_help_loads_no_numerical_library(cli):
    done = cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "recommend" in done.stdout
    assert not set(re.findall(r"\| +(\w+)", done.stderr)) & {"numpy", "scipy", "onnxruntime"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Describe the app"),
        (["sms", "--where", "tag"], "--where takes KEY=VALUE"),
        (["sms", "--batch", "-"], "put the text and filters in the file"),
        (["--batch", "absent.jsonl"], "absent.jsonl: No such file"),
        (["sms", "--model", "absent"], "absent does not exist"),
    ],
)
def test_a_mistake_is_one_line_on_stderr(cli, tmp_path, arguments, message):
    done = cli("recommend", *arguments, status=2, cwd=tmp_path)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr


def test_a_bad_line_in_a_batch_loses_no_other(cli, keyword_model, keyword_folder, tmp_path):
    good = b'{"text": "songs", "expect": {"any": "thing"}}'
    bad = {
        b"{": "Invalid JSON",
        b'{"txet": "sms"}': "unknown field 'txet'",
        b'{"text": "sms", "uses": ["Strpie"]}': "Did you mean 'Stripe'",
        b"{}": "Nothing to go on",
        b'{"text": "caf\xe9"}': "not UTF-8",
        b"\0\0": "not UTF-8",
        b"x" * (MAX_LINE_BYTES + 9): "longer than 16 MiB",
    }
    file = tmp_path / "queries.jsonl"
    file.write_bytes(b"\r\n".join([b"\xef\xbb\xbf" + good, b"", *bad, good]))
    done = cli("recommend", "--batch", file, "--model", keyword_folder, "-k", 2, status=2)
    first, *errors, last = map(json.loads, done.stdout.splitlines())
    assert first == last == keyword_model.recommend("songs", k=2).model_dump()
    for number, (line, message) in enumerate(zip(errors, bad.values(), strict=True), 3):
        assert re.search(f"queries.jsonl, line {number}: .*{message}", line["error"])
    assert "7 of the queries" in done.stderr


def test_a_long_batch_from_standard_input_keeps_its_order(cli, model, model_folder):
    queries = [{"text": "songs"}, {"uses": ["Stripe"]}, {"app": "app-1"}]
    lines = "".join(f"{json.dumps(query)}\n" for query in queries) * 100
    done = cli("recommend", "--batch", "-", "--model", model_folder, "-k", 2, input=lines)
    alone = [[result.id for result in model.recommend(**query, k=2).results] for query in queries]
    answers = map(json.loads, done.stdout.splitlines())
    assert [[result["id"] for result in answer["results"]] for answer in answers] == alone * 100


@posix
@pytest.mark.parametrize("arguments", [["sms"], ["sms", "--json", "-k", 1], ["--batch", "-"]])
def test_a_closed_pipe_ends_it_quietly(start, keyword_folder, arguments):
    buffered = {**os.environ, "PYTHONUNBUFFERED": ""}
    process = start("recommend", *arguments, "--model", keyword_folder, env=buffered)
    process.stdout.close()
    assert process.communicate('{"text": "sms"}\n')[1] == ""
    assert process.returncode == 1


@posix
def test_ctrl_c_ends_it_quietly(start, keyword_folder):
    process = start(
        *["recommend", "--batch", "-", "--model", keyword_folder],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    print('{"text": "sms"}\n' * 300, file=process.stdin, flush=True)
    assert "results" in process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].strip() == ""
    assert process.returncode == 130


@pytest.fixture
def odd_folder(tmp_path):
    odd = "\x1b[2J\x07\r\x9b\u202e\nforged"
    apis = [
        Api(id="a", name=f"Café 地図{odd}", description=f"maps {odd}", url=odd),
        Api(id="b", description="地図を表示する" * 40, operations=[f"maps{odd}"]),
    ]
    catalog = Catalog(apis, [App(id="x", name=odd, apis=["b"], example=True)])
    Recommender.train(catalog, "popular").save(tmp_path)
    return tmp_path


def test_catalog_text_cannot_steer_the_terminal(cli, odd_folder):
    done = cli(
        "recommend", "maps", "--model", odd_folder, encoding="utf-8", env={"PYTHONUTF8": "1"}
    )
    error = cli("recommend", "--uses", "cafe forged", "--model", odd_folder, status=2)
    assert "forged" in error.stderr
    for line in (done.stdout + error.stderr).split("\n"):
        assert line.isprintable()
        assert not line.startswith("forged")
    assert re.search(r"    (地図を表示する)+.*\.\.\.\n", done.stdout)


def test_a_terminal_that_is_not_utf8(cli, odd_folder):
    options = {"env": {"PYTHONIOENCODING": "cp1252"}, "encoding": "cp1252"}
    arguments = ["recommend", "maps", "--model", odd_folder]
    assert "Café ??" in cli(*arguments, **options).stdout
    answer = json.loads(cli(*arguments, "--json", **options).stdout)
    assert answer["results"][1]["name"].startswith("Café 地図\x1b")


def test_set_overrides_the_settings_file(cli, catalog_folder, tmp_path):
    (tmp_path / "s.json").write_text('{"keyword": {"k1": 2, "b": 0.1}}', "utf-8-sig")
    arguments = ["train", catalog_folder, "-o", "m", "--method=keyword", "--settings=s.json"]
    done = cli("-q", *arguments, "--set", "keyword.b=0.5", cwd=tmp_path)
    assert done.stdout == done.stderr == ""
    assert Recommender.load(tmp_path / "m").method.settings.model_dump() == {"k1": 2, "b": 0.5}
    for content, message in [("{", "is not JSON"), ('{"k1": 2}', "is not a settings file")]:
        (tmp_path / "s.json").write_text(content)
        assert f"s.json {message}" in cli(*arguments, cwd=tmp_path, status=2).stderr


def test_a_model_saved_as_starter_is_the_one_that_answers(cli, catalog, tmp_path):
    Recommender.train(catalog, "popular").save(tmp_path / "starter")
    assert "method popular" in cli("recommend", "sms", "--model", "starter", cwd=tmp_path).stdout
