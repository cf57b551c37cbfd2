"""No command destroys a user's file, and a full disk is one line."""

import os
import subprocess
import sys

import openpyxl
import pytest

from wayside.errors import WaysideError
from wayside.saving import Output, write_folder

VEHICLES = "time,label\n" + "".join(f"2026-05-04T08:{n:02}:07,car\n" for n in range(60))
TABLE = "x,kind\n" + "".join(f"{n % 2 * 9 + n % 5},{'ab'[n % 2]}\n" for n in range(40))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WAYSIDE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "road.csv").write_text(VEHICLES)
    (tmp_path / "table.csv").write_text(TABLE)
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "report road.csv -o mine.html",
        "report road.csv -o mine.xlsx",
        "report road.csv -o mine.csv",
        "train table.csv -o mine.csv",
        "compare table.csv --report mine.html",
        "simulate node.toml --report mine.html",
        "simulate node.toml --log mine.csv",
        "sweep node.toml --report mine.html",
        "count road.wav --report mine.html",
        "count road.wav -o mine.csv",
        "demo --report mine.html",
        "freeze -o mine.uf2",
    ],
)
def test_a_users_file_is_refused_before_the_work(wayside, folder, line):
    mine = folder / line.split()[-1]
    (folder / "road.wav").touch()
    mine.write_text("<!DOCTYPE html>my own")
    ran = wayside(*line.split())
    assert ran.status == 2
    assert f"{mine.name}: exists" in ran.err
    assert "--force" in ran.err
    assert mine.read_text() == "<!DOCTYPE html>my own"


@pytest.mark.parametrize("name", ["out.html", "out.xlsx", "out.csv"])
def test_a_report_is_replaced_until_the_user_changes_it(wayside, folder, name):
    line, path = ("report", "road.csv", "-o", name), folder / name
    assert wayside(*line).status == wayside(*line, "--utc-offset", 1).status == 0
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        book.create_sheet("Mine")
        book.save(path)
    else:
        path.write_bytes(path.read_bytes().replace(b"car", b"van"))
    changed = path.read_bytes()
    assert wayside(*line).status == 2
    assert path.read_bytes() == changed
    assert wayside(*line, "--force").status == 0
    assert path.read_bytes() != changed
    assert wayside("report", "road.csv", "-o", "road.csv", "--force").status == 2


def test_pages_and_models_are_known_on_another_computer(wayside, folder, monkeypatch):
    lines = [("report", "road.csv", "-o", "out.html"), ("train", "table.csv", "--method", "paper")]
    for cache in ("one", "another"):
        monkeypatch.setenv("WAYSIDE_CACHE", str(folder / cache))
        assert [wayside(*line).status for line in lines] == [0, 0]
    assert "exists" in wayside("demo", "--report", "out.html").err


def test_a_reader_that_stops_early_does_not_lose_the_report(wayside, folder, monkeypatch):
    def closed(*_):
        raise BrokenPipeError

    monkeypatch.setattr("wayside.cli.output.say", closed)
    monkeypatch.setattr("wayside.cli._discard_output", lambda: None)
    assert wayside("report", "road.csv", "-o", "out.csv").status == 0
    assert (folder / "out.csv").read_text().startswith("site,start")


def test_a_file_saved_during_the_work_is_kept(folder):
    out = Output("late.csv", "report")
    (folder / "late.csv").write_text("mine")
    with pytest.raises(WaysideError, match="exists"):
        out.write("ours")


def test_a_folder_is_written_whole_or_not_at_all(folder):
    write_folder("root", {"a": b"1", "b": b"1"}, "flash")
    write_folder("root", {"a": b"2", "b": b"2"}, "flash")
    (folder / "root/b").write_text("edited")
    with pytest.raises(WaysideError, match="b: exists"):
        write_folder("root", {"a": b"3", "b": b"3"}, "flash")
    assert (folder / "root/a").read_text() == "2"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on a file's size")
@pytest.mark.parametrize("name", ["new.xlsx", "new.html", None])
def test_a_full_disk_gives_one_line_and_leaves_nothing(folder, name):
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
        "from wayside.cli import main; main()"
    )
    with open(os.devnull if name else "/dev/full", "w") as out:
        ran = subprocess.run(
            [sys.executable, "-Bc", program, "report", "road.csv", *(["-o", name] * bool(name))],
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"TMPDIR": str(folder)},
        )
    (line,) = ran.stderr.splitlines()
    assert ran.returncode == 2
    assert line.startswith("error: ")
    assert "disk" in line
    assert sorted(os.listdir()) == ["road.csv", "table.csv"]
