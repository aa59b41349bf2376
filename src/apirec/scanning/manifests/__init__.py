"""A manifest's direct dependencies. A new kind of manifest is a function and a line here."""

import re

from apirec.scanning.manifests import code, data, python
from apirec.scanning.manifests.base import Reader
from apirec.scanning.walk import File

__all__ = ["Reader", "reader_of"]

_REQUIREMENTS = Reader("pypi", python.requirements)
_BY_NAME = {
    "package.json": Reader("npm", data.package_json),
    "pyproject.toml": Reader("pypi", python.pyproject),
    "Pipfile": Reader("pypi", python.pipfile),
    "setup.py": Reader("pypi", python.setup_py),
    "setup.cfg": Reader("pypi", python.setup_cfg),
    "environment.yml": Reader("pypi", python.conda),
    "Gemfile": Reader("gem", code.gemfile),
    "go.mod": Reader("go", code.go_mod),
    "composer.json": Reader("composer", data.composer_json),
    "pom.xml": Reader("maven", data.pom),
    "libs.versions.toml": Reader("maven", data.version_catalog),
    "build.gradle.kts": Reader("maven", code.gradle),
    "build.sbt": Reader("maven", code.gradle),
    "packages.config": Reader("nuget", data.msbuild),
    "Directory.Build.props": Reader("nuget", data.msbuild),
    "Cargo.toml": Reader("cargo", data.cargo_toml),
    "pubspec.yaml": Reader("pub", data.pubspec),
    "mix.exs": Reader("hex", code.mix_exs),
    "Package.swift": Reader("swift", code.swift),
    "project.pbxproj": Reader("swift", code.swift),
    "Podfile": Reader("cocoapods", code.gemfile),
}
_BY_SUFFIX = {
    "gemspec": Reader("gem", code.gemfile),
    "gradle": Reader("maven", code.gradle),
    **dict.fromkeys(["csproj", "fsproj", "vbproj"], Reader("nuget", data.msbuild)),
}
_IN_REQUIREMENTS = re.compile(r"(?:^|/)(?:requirements/[^/]*|[^/]*requirements[^/]*)$")


def reader_of(file: File) -> Reader | None:
    """The reader for a file, if it is a manifest of what the product depends on."""
    stem, _, suffix = file.name.rpartition(".")
    if suffix == "kt" and file.path.startswith("buildSrc/"):  # where a build keeps its coordinates
        return _BY_SUFFIX["gradle"]
    if suffix not in ("txt", "in"):
        return _BY_NAME.get(file.name) or _BY_SUFFIX.get(suffix)
    compiled = suffix == "txt" and f"{stem}.in" in file.siblings
    if compiled or python.DEVELOPMENT.search(stem) or not _IN_REQUIREMENTS.search(file.path):
        return None
    return _REQUIREMENTS
