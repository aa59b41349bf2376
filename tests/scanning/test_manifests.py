"""Each manifest declares Stripe, and names Twilio in a way that is not use."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

MANIFESTS = {
    "package.json": """{"keywords": ["stripe"], "devDependencies": {"twilio": "5"},
        "dependencies": {"@types/twilio": "3", "@sentry/ours": "workspace:*",
        "pay": "npm:stripe@18"}} #HERE""",
    "requirements.txt": "-r base.txt\n# twilio\nStripe[async]>=8 ; python_version>'3' #HERE\n",
    "requirements/main.txt": "twilio==9 \\\n    --hash=sha256:0\n    # via other\n"
    "stripe==8 #HERE\n    # via -r main.in\n",
    "pyproject.toml": '[project]\nkeywords = ["stripe"]\ndependencies = [\n"dj-stripe", #HERE\n]\n'
    '[project.optional-dependencies]\ntest = ["twilio"]\n[dependency-groups]\ndev = ["twilio"]',
    "poetry/pyproject.toml": '[tool.poetry.dependencies]\nstripe = "^8" #HERE\n'
    '[tool.poetry.group.dev.dependencies]\ntwilio = "*"',
    "Pipfile": '[dev-packages]\ntwilio = "*"\n[packages]\nstripe = "*" #HERE\n',
    "setup.py": 'NEEDS = [\n"stripe>8", #HERE\n]\nsetup(install_requires=NEEDS, name="twilio")',
    "setup.cfg": "[metadata]\nname = twilio\n[options]\ninstall_requires =\n  stripe>8 #HERE\n",
    "environment.yml": "name: twilio\ndependencies:\n  - pip:\n    - stripe==8 #HERE\n",
    "Gemfile": 'group :development, :test do\n  if x\n  end\n  gem "twilio-ruby"\nend\n'
    "gem 'sentry-ruby', group: :test\n# gem 'plaid'\ngem 'stripe' #HERE",
    "a.gemspec": 's.add_development_dependency "twilio-ruby"\ns.add_dependency("stripe") #HERE',
    "go.mod": "require (\n\tgithub.com/twilio/twilio-go v1.0.0 // indirect\n"
    "\tgithub.com/stripe/stripe-go/v72 v72.1.0 #HERE\n)\nexclude (\n\tx.io/twilio v1.0.0\n)",
    "composer.json": '{"require-dev": {"twilio/sdk": "8"},\n'
    '"require": {"stripe/stripe-php": "9"}} #HERE',
    "pom.xml": """<project xmlns="http://maven.apache.org/POM/4.0.0"><dependencies>
        <dependency><groupId>com.twilio.sdk</groupId><artifactId>twilio</artifactId>
        <scope>test</scope></dependency>
        <dependency><groupId>com.stripe</groupId><artifactId>stripe-java</artifactId> #HERE
        </dependency></dependencies></project>""",
    "build.gradle": 'implementation "com.squareup.okhttp3:okhttp:4"\n'
    'testImplementation "com.twilio.sdk:twilio:9"\n'
    "implementation group: 'com.stripe', name: 'stripe-java' #HERE",
    "app/build.gradle.kts": '// api("com.twilio.sdk:twilio:9")\n'
    'api("com.stripe:stripe-android:$version") #HERE',
    "gradle/libs.versions.toml": '[versions]\ntwilio = "9"\n[libraries]\n'
    'pay = { module = "com.stripe:stripe-java", version = "1" } #HERE',
    "Web/Web.csproj": '<Project>\n<!-- <PackageReference Include="Twilio" /> -->\n'
    '<PackageReference Include="Stripe.net" Version="1" /> #HERE\n</Project>',
    "packages.config": '<packages>\n<package id="Stripe.net" /> #HERE\n</packages>',
    "Cargo.toml": '[dev-dependencies]\ntwilio = "1"\n[dependencies]\n'
    'pay = { package = "async-stripe", version = "1" } #HERE',
    "pubspec.yaml": "dev_dependencies:\n  twilio: any\ndependencies:\n  flutter_stripe: ^9 #HERE",
    "mix.exs": '[{:ex_twilio, "~> 0.9", only: [:dev, :test]},\n{:stripity_stripe, "~> 3.0"}] #HERE',
    "Package.swift": '// .package(url: "https://github.com/twilio/twilio-voice-ios")\n'
    '.package(url: "https://github.com/stripe/stripe-ios.git", from: "1.0.0") #HERE',
    "A.xcodeproj/project.pbxproj": '\nrepositoryURL = "git@github.com:stripe/stripe-ios"; #HERE',
    "Podfile": "target 'AppTests' do\n pod 'Twilio'\nend\npod 'Stripe' #HERE",
}


@pytest.mark.parametrize("path", MANIFESTS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_direct_dependency_is_found_on_its_line(found, path, encoding, newline):
    line = MANIFESTS[path].partition("#HERE")[0].count("\n") + 1
    content = MANIFESTS[path].replace(" #HERE", "").replace("\n", newline).encode(encoding)
    assert found({path: content}) == {"stripe": line}


def test_an_extra_names_a_service(found):
    assert found({"requirements.txt": "django-anymail[mailgun]"}) == {"mailgun": 1}


def test_a_development_dependency_counts_once_the_product_imports_it(found):
    files = {
        "package.json": '{"devDependencies": {"posthog-js": "1", "twilio": "5", "stripe": "1"}}',
        "src/App.svelte": "<script>import posthog from 'posthog-js'</script>",
        "src/sms.test.js": "import twilio from 'twilio'",
        "src/old.js": "// import stripe from 'stripe'",
    }
    assert found(files) == {"posthog": 1}


def test_an_sdk_of_many_apis_is_evidence_of_the_one_that_is_called(found):
    assert found({"requirements.txt": "boto3"}) == {}
    assert found({"jobs.py": "\nqueue = boto3.client('sqs')"}) == {"amazon-sqs": 2}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("package.json", '{\n"dependencies": hunter2'),
        ("package.json", "[" * 100_000),
        ("pyproject.toml", "a = 1\nhunter2"),
        ("pubspec.yaml", "a: 1\nb: [hunter2"),
        ("pubspec.yaml", "[" * 1000),
        ("setup.py", "\nsetup(hunter2"),
        ("setup.cfg", "hunter2"),
        ("requirements.txt", "flask\nhunter2 hunter2"),
        ("pom.xml", "<a>\n<hunter2></a>"),
        ("pom.xml", '<!DOCTYPE a [<!ENTITY b "hunter2">]><a>&b;</a>'),
        ("Gemfile", " " * 3_000_000),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_manifest_is_reported_unquoted_and_the_scan_goes_on(
    scanner, repository, name, content
):
    scan = scanner.scan(repository({f"a/{name}": content, "b/Gemfile": "gem 'stripe'"}))
    assert [problem.file for problem in scan.problems] == [f"a/{name}"]
    assert [use.id for use in scan.uses] == ["stripe"]
    assert "hunter2" not in scan.model_dump_json()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 200), st.integers(0, 30), st.text('[]{}"=:,\n\\<1\0', max_size=3))
def test_no_damage_to_manifests_stops_a_scan(scanner, repository, place, length, inserted):
    files = {path: s[:place] + inserted + s[place + length :] for path, s in MANIFESTS.items()}
    scan = scanner.scan(repository({**files, "z/Gemfile": "gem 'plaid'"}))
    assert "plaid" in [use.id for use in scan.uses]
