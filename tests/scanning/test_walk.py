"""Ignore files mean what they mean to Git."""

import itertools
import os
import random
import shutil
import subprocess

import pytest

from apirec.scanning import walk

FOLDERS = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
PATTERNS = ["*", "*/", "a", "b", "a/", "b/", "/a", "/b/", "/*", "a/*", "a/b", "a/**", "a/**/*"]
PATTERNS += ["**/a", "a/**/x.py", "*.py", "x.py", "/y.js", "a/*/", "a/**/"]


@pytest.mark.skipif(not shutil.which("git"), reason="Git is not installed")
def test_the_files_read_are_those_that_git_would_add(repository):
    rng, files = random.Random(0), {}
    for case in range(150):
        for folder, name in itertools.product(FOLDERS, ["x.py", "y.js"]):
            files[f"{case}/{folder}{name}"] = ""
        for folder in ["", *rng.sample(FOLDERS[1:], rng.randrange(2))]:
            lines = [rng.choice(["", "!"]) + each for each in rng.sample(PATTERNS, 4)]
            files[f"{case}/{folder}.gitignore"] = "\n".join(lines)
    root = repository(files)
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", "init", "-q", root], check=True, env=env)
    listing = ["git", "-C", root, "ls-files", "--others", "--exclude-standard", "*.py", "*.js"]
    listed = subprocess.run(listing, check=True, env=env, capture_output=True, text=True).stdout
    read = {file.path for file in walk.walk(root, lambda _: True, pytest.fail)}
    assert read == set(listed.split())


def test_a_long_ignore_file_applies_and_one_past_the_limit_is_reported(repository):
    lines = ["*.py", *(f"*{number}*/**/x" for number in range(1000)), "!kept.py"]
    files = {".gitignore": "\n".join(lines), "a/.ignore": "*a" * 300, "a/kept.py": "", "b.py": ""}
    problems = []
    read = walk.walk(repository(files), lambda _: True, lambda path, _: problems.append(path))
    assert [file.path for file in read] == ["a/kept.py"] and problems == ["a/.ignore"]
