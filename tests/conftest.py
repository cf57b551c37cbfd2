import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from tests.support import SHARED_DATA
from wayside import cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    """The serial port's long tests go first, so that the run does not end waiting on one."""
    items.sort(key=lambda item: item.path.name != "test_flash.py")


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def wayside(capsys):
    """Runs a command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def data():
    """The folder of public data. It is not part of the project, so tests skip without it."""
    if not SHARED_DATA.is_dir():
        pytest.skip(f"no public data at {SHARED_DATA}; set WAYSIDE_DATA to its folder")
    return SHARED_DATA
