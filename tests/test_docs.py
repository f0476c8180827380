"""Every example runs. docs/contributing.md says what is done with each kind of block."""

import doctest
import importlib
import pkgutil
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import doc_files
import pytest
from helpers import LEARNER_CLASSES
from matplotlib import pyplot
from test_service import running

import graphbandits as gb
from graphbandits.cli.main import main
from graphbandits.experiments.recipes import forget_loaded_code

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOT_RUN = (
    *("python3 -m venv ", "pip install ", ".ci/"),  # These install, as `.ci/run` itself does.
    *("python benchmarks/", "graphbandits reproduce all"),  # These measure for minutes.
)


def commands(block):
    return block.replace("\\\n", " ").splitlines()


def is_excerpt(excerpt, whole):
    def plain(text):
        return " ".join(re.sub(r"-?\d[\d,.]*", "0", text).split())

    parts = (re.escape(plain(part)) for part in excerpt.split("…"))
    return re.fullmatch(".*".join(parts), plain(whole)) is not None


@pytest.fixture
def shell(capsys, request):
    def run(command):
        words = shlex.split(command, comments=True)
        assert words[0] == "graphbandits", f"no test runs {command!r}"
        for word in words:
            if not Path(word).exists():
                doc_files.make(word)
        words += ["--quick"] * (words[1] == "reproduce")
        if "--cluster" in words:
            words[words.index("--cluster") + 1] = request.getfixturevalue("scheduler")
        capsys.readouterr()
        status, printed = main(words[1:]), capsys.readouterr()
        assert status == 0, f"{command}\n{printed.err}"
        return printed.out

    return run


@pytest.fixture
def scheduler():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    forget_loaded_code()
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)
    pyplot.close("all")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```" in page.read_text("utf-8") and page.name != "service.md"],
    ids=lambda page: page.name,
)
def test_a_pages_examples(page, folder, shell):
    text, namespace, printed = page.read_text("utf-8"), {"__name__": "example"}, ""
    assert 2 * len(BLOCK.findall(text)) == text.count("```")
    for language, title, block in BLOCK.findall(text):
        if title == "Output":
            assert is_excerpt(block, printed), printed
        elif title and "…" in block:
            doc_files.make(title)
            assert is_excerpt(block, Path(title).read_text("utf-8"))
        elif title:
            Path(title).write_text(block, "utf-8")
        elif language == "python":
            exec(block, namespace)
        else:
            assert language == "sh", f"no test runs this block:\n{block}"
            for command in commands(block):
                printed = printed if command.startswith(NOT_RUN) else shell(command)


@pytest.mark.skipif(not shutil.which("curl"), reason="the page's client is curl")
def test_the_web_services_page(tmp_path):
    ((_, _, block),) = BLOCK.findall((ROOT / "docs" / "service.md").read_text("utf-8"))
    start, *requests = commands(block)
    assert start == "python examples/service.py limits.db &"
    with running(tmp_path / "limits.db") as request:
        for command in requests:
            words = shlex.split(command.replace("localhost:8000", request.address))
            subprocess.run([*words, "--fail", "--noproxy", "*"], check=True, capture_output=True)
        assert sum(arm["plays"] for arm in request("/estimates")[1]) == 1


def test_docstring_examples():
    names = [each.name for each in pkgutil.walk_packages(gb.__path__, "graphbandits.")]
    outcomes = [
        doctest.testmod(importlib.import_module(name)) for name in names if "__main__" not in name
    ]
    assert (
        sum(outcome.failed for outcome in outcomes)
        == 0
        < sum(outcome.attempted for outcome in outcomes)
    )


def test_the_example_learner(capsys):
    runpy.run_path(str(ROOT / "examples" / "own_learner.py"), run_name="__main__")
    assert "Greedy" in capsys.readouterr().out


def test_every_example_file_is_listed_and_is_run_somewhere():
    listing = (ROOT / "docs" / "examples.md").read_text("utf-8")
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/*.py"))
    for path in ROOT.glob("examples/*.*"):
        assert f"(../examples/{path.name})" in listing
        is_tested = re.search(rf'"{path.stem}(\{path.suffix})?"', tests)
        assert is_tested or f"run examples/{path.name}" in listing or path.stem == "sample_data"


def test_every_public_name_is_described_and_every_learner_is_listed():
    for module in (gb, gb.envs, gb.graphs, gb.kit, gb.problems):
        for name in module.__all__:
            assert getattr(module, name).__doc__, name
            assert not getattr(module, name).__doc__.startswith(f"{name}("), name  # Generated.
    for learner in LEARNER_CLASSES:
        assert f"gb.{learner.__name__}(" in learner.__doc__.partition(">>>")[2], learner
    page = (ROOT / "docs" / "learners.md").read_text("utf-8")
    unlisted = {name for name in gb.learners.__all__ if not re.search(rf"`{name}[`(]", page)}
    assert unlisted == {"Learner", "Needs"}


def test_ci_runs_the_readmes_test_command():
    (command,) = [
        line for line in PAGES[0].read_text("utf-8").splitlines() if line.endswith("pytest")
    ]
    assert command in (ROOT / ".ci" / "run").read_text()
