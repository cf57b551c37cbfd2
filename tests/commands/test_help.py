"""`--help` lists every command under a job, and each command's example runs."""

import pkgutil
import shlex

import pytest
import typer

from tests.support.runtimes import require
from wayside.cli import build_app, commands
from wayside.cli.help import EXAMPLES, JOBS

# These need a board, a broker, a browser or Ctrl-C, or build an image. Their own tests run them.
NOT_ALONE = {"flash", "monitor", "log", "record", "collect", "review", "emulate", "freeze"}


def test_every_command_is_listed_under_its_job(wayside):
    assert set(EXAMPLES) == {found.name for found in pkgutil.iter_modules(commands.__path__)}
    lines = wayside("--help").out.splitlines()
    starts = [line.rstrip(":") if line[0] != " " else line[2:10].strip() for line in lines if line]
    expected = [word for job, names in JOBS.items() for word in (job, *names)]
    assert [start for start in starts if start in expected] == expected


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_commands_help_ends_with_its_example(wayside, name):
    example = EXAMPLES[name][-1]
    assert wayside(name, "--help").out.endswith(f"wayside {example}\n")
    first, *arguments = shlex.split(example)
    command = typer.main.get_command(build_app(name)).commands[first]
    assert not command.make_context(name, arguments).args


@pytest.mark.pico
@pytest.mark.micropython
def test_the_examples_run(wayside, tmp_path, monkeypatch):
    require("pico")
    require("micropython")
    monkeypatch.chdir(tmp_path)
    lines = [line for name, each in EXAMPLES.items() if name not in NOT_ALONE for line in each]
    for line in dict.fromkeys(lines):
        ran = wayside(*shlex.split(line))
        # `status` asks for a visit to a node whose simulated log has ended.
        assert ran.status == 0 or (ran.status, line[:6]) == (1, "status"), (line, ran.err)
