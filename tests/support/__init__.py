"""What several test modules share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED_DATA = Path(os.environ.get("WAYSIDE_DATA", ROOT.parent / "shared" / "data"))
WEKA_JAR = "/usr/share/java/weka.jar"


def unavailable(why):
    """Skip for want of a tool, except in CI, where every tool must be there."""
    if os.environ.get("CI"):
        pytest.fail(why)
    pytest.skip(why)


def files_in(path):
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return {
        file.relative_to(path).as_posix(): file.read_bytes() for file in files if file.is_file()
    }
