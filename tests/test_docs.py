"""The manual's links lead somewhere, and its examples work. Other tests run those of their own topic."""

import json
import re
import runpy
import shlex
import tarfile
import tomllib
from itertools import takewhile
from pathlib import Path

import pytest
import yaml
from support.manual import DOCS, PAGES, ROOT, blocks
from typer.main import get_command

import unlost
from unlost.cli import app
from unlost.models.agents.service_file import read_service
from unlost.runs.config import make_config

COMMANDS = get_command(app).commands
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def without_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def command_lines(page):
    """The arguments of each `unlost` in the page's scripts and workflows."""
    jobs = [job for flow in blocks(page, "yaml") for job in yaml.safe_load(flow).get("jobs", {}).values()]
    scripts = [*blocks(page, "sh"), *(step.get("run", "") for job in jobs for step in job["steps"])]
    for line in "\n".join(scripts).replace("\\\n", "").splitlines():
        words = shlex.split(line, comments=True)
        for start in (index + 1 for index, word in enumerate(words) if word == "unlost"):
            yield list(takewhile(lambda word: word not in ("|", "&&", ">", ">>", "&"), words[start:]))


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", without_blocks(page))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_command_reference_is_fresh():
    page = runpy.run_path(str(ROOT / "scripts/cli_reference.py"))["page"]
    assert (DOCS / "cli.md").read_text("utf-8") == page(), "run `make docs`"


@each_page
def test_commands_parse(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    for name, *arguments in filter(None, command_lines(page)):
        given = COMMANDS[name].make_context(name, arguments).params
        if name == "run":  # it checks the values of its options itself
            options = {
                key: given[key] for key in ("model", "settings", "strategy_settings", "protocol", "user")
            }
            make_config(options, given["config"] and Path(given["config"]))


@each_page
def test_commands_named_in_passing_exist(page):
    for name, rest in re.findall(r"`unlost ([a-z]+)\b([^`]*)`", without_blocks(page)):
        flags = {flag for parameter in COMMANDS[name].params for flag in parameter.opts}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", rest)) <= flags | {"--help", "--debug"}


@each_page
def test_blocks_are_well_formed(page):
    readers = {"python": lambda text: compile(text, page, "exec"), "toml": tomllib.loads, "json": json.loads}
    for language, read in readers.items():
        for text in blocks(page, language):
            read(text)


@pytest.fixture
def hosted(serve, tmp_path, monkeypatch):
    """A scripted server in OpenAI's place, and an empty current folder."""
    server = serve(lambda body: "The answer is 19.")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    return server


def test_the_python_example_runs(hosted, capsys):
    *programs, _task, _provider = blocks("python.md", "python")
    for program in programs:
        exec(program, {})
    printed = capsys.readouterr().out
    assert "actions  sharded" in printed
    assert "['object:Parrot', 'object:Parrot#2']" in printed


def test_the_example_agents_are_measured(hosted, cli, tmp_path):
    function, message, session, *_ = blocks("agents.md", "python")
    chat = "class start_chat:\n    def send(self, text, instructions): return '42'\n    def close(self): pass"
    (tmp_path / "shop.py").write_text(f"{function}\n{session}\n{chat}\nacting = lambda messages: {message}")
    [arguments] = command_lines(DOCS / "agents.md")
    others = ("--model", "python:shop:Assistant", "--model", "python:shop:acting")
    done = cli(*arguments, *others, "--repeats", "1", "--out", "run")
    assert done.returncode == 0, done.stderr
    turns = {each.key.model: each.turns[-1] for each in unlost.load("run").conversations()}
    assert [turn.answer for turn in turns.values()] == ["42"] * 3
    assert turns["python:shop:acting"].actions[0].name == "add"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for name in ("runs", "starter"):
        with tarfile.open(ROOT / f"benchmarks/study/{name}.tar.xz") as archive:
            for member in archive:
                if found := re.fullmatch(r"study/([\w-]+)/run.sqlite", member.name):
                    (folder / found[1]).mkdir()
                    (folder / found[1] / "run.sqlite").write_bytes(archive.extractfile(member).read())
    return folder


def test_the_studys_tables_are_those_of_its_stored_runs(study):
    reports = "".join(unlost.render(run, format="md") for run in study.iterdir()).replace("\\", "")
    page = (DOCS / "study.md").read_text("utf-8")
    rows = re.findall(r"^\|.*\| (?:\d+ x \d|16|48|80) \|.*", page, re.M)
    assert len(rows) == 57
    assert set(rows) <= set(reports.splitlines())


def test_the_studys_scores_on_the_built_in_items_are_those_of_its_stored_runs(study):
    page = (DOCS / "study.md").read_text("utf-8").lower()
    rows = re.findall(r"^\| (granite|smollm)2? \| (\w+) \| \d \| (\d+) \| (\d+) \| (\d*)", page, re.M)
    assert len(rows) == 6
    for model, task, *scores in rows:
        played = unlost.load(study / f"{model}-auto-{task}").conversation_rows()
        for setting, score in zip(("full", "concat", "sharded"), scores, strict=True):
            finals = [
                row["final"] for row in played if (row["setting"], row["strategy"]) == (setting, "none")
            ]
            assert score == (f"{sum(finals) / len(finals):.0f}" if finals else "")


def test_each_tasks_example_is_an_item_of_that_task(tmp_path):
    examples = [*blocks("tasks.md", "json"), blocks("scenarios.md", "json")[-1]]
    headings = re.findall(r"^## (.*)", (DOCS / "tasks.md").read_text("utf-8"), re.M)
    for example, task in zip(examples, [*headings, "agent"], strict=True):
        (tmp_path / "item.json").write_text(example, "utf-8")
        assert [item.task for item in unlost.items(tmp_path / "item.json")] == [task.lower()]


def test_the_example_item_and_config_files_are_valid(tmp_path):
    (tmp_path / "item.jsonl").write_text(blocks("items.md", "json")[0])
    (tmp_path / "run.toml").write_text(blocks("running.md", "toml")[0])
    (tmp_path / "agent.toml").write_text(blocks("agents.md", "toml")[0])
    assert unlost.items(tmp_path / "item.jsonl")[0].answer == 24
    assert make_config({}, tmp_path / "run.toml").repeats == 10
    assert read_service(tmp_path / "agent.toml").turn.path == "/chat"
    assert make_config({}, ROOT / "examples" / "demo.toml").model[0].startswith("local:")
