"""The manual's commands, code and links work."""

import re
import shlex

import pytest
import typer

from tests.support import ROOT
from wayside.cli import build_app

PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/**/*.md", "boards/*.md", "models/*.md", "examples/**/*.md")
    for path in ROOT.glob(pattern)
)
COMMANDS = typer.main.get_command(build_app()).commands


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", text_of(page), re.M | re.S)


def command_lines(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    words = [shlex.split(line, comments=True) for line in lines]
    return [line[1:] for line in words if line[:1] == ["wayside"]]


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A scratch folder with what the docs' commands read from the checkout."""
    (tmp_path / "models").mkdir()
    (tmp_path / "models/busy-road.csv").write_bytes((ROOT / "models/busy-road.csv").read_bytes())
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_python_examples(checkout, capsys):
    for code in blocks("docs/python-api.md", "python"):
        exec(code, {})
    accuracy, _, engine = capsys.readouterr().out.splitlines()
    assert float(accuracy) > 0.7
    assert engine.split()[0] in text_of("models/busy-road.csv")


def test_the_library_page(wayside, checkout, capsys):
    assert [wayside(*line).status for line in command_lines("docs/library.md")] == [0] * 4
    exec(*blocks("docs/library.md", "python"), {})
    assert capsys.readouterr().out == blocks("docs/library.md", "text")[-1]


@pytest.mark.parametrize("page", [page for page in PAGES if command_lines(page)])
def test_every_command_line_parses(page):
    for name, *arguments in command_lines(page):
        end = min((i for i, word in enumerate(arguments) if word in ">|&"), default=None)
        context = COMMANDS[name].make_context(name, arguments[:end])
        assert not context.args


def test_every_option_that_a_page_names_exists():
    known = {flag for command in COMMANDS.values() for p in command.params for flag in p.opts}
    named = {flag for page in PAGES for flag in re.findall(r"`(--[a-z][\w-]*)", text_of(page))}
    assert named - known <= {"--help", "--version"}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
            path = (ROOT / page).parent / target if target else ROOT / page
            if not path.exists() or (anchor and anchor not in anchors(path)):
                broken.append((page, target, anchor))
    assert not broken


def test_the_readme_or_the_index_leads_to_every_page():
    links = text_of("README.md") + text_of("docs/README.md").replace("](", "](docs/")
    assert [page for page in PAGES if page.startswith("docs/") and page not in links] == []


@pytest.mark.parametrize(
    "package", ["host_tools/wayside", "simulator/wayside_sim", "firmware/wayside_node"]
)
def test_the_architecture_maps_every_folder_and_no_other(package):
    table = text_of("docs/architecture.md").partition(f"| `{package}/` |")[2].partition("\n\n")[0]
    files = (path.relative_to(ROOT / package) for path in (ROOT / package).rglob("*.*"))
    folders = {file.parent.as_posix() for file in files if "__pycache__" not in file.parts}
    assert set(re.findall(r"`(\S+)/`", table)) == folders - {"."}
