import pytest

from tests.support import wiring_picture
from tests.support.sound import write_folder
from tests.test_docs import command_lines


@pytest.mark.filterwarnings("ignore::wayside.errors.WaysideWarning")
def test_the_guides_commands_that_need_no_board_run(wayside, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "clips", 36)
    lines = {line[0]: line for line in command_lines("docs/guide.md")}
    lines["simulate"] += ["--set", "mission.days=0.01"]
    lines["flash"] += ["--export", "root"]
    for name in ("init", "simulate", "evaluate", "train", "flash"):
        ran = wayside(*lines[name])
        assert ran.status == 0, ran.err
    assert (tmp_path / "root/model.bin").read_bytes() == (tmp_path / "mine.wsm").read_bytes()


def test_the_wiring_picture_is_of_the_default_node():
    drawn = wiring_picture.PICTURE.read_text(encoding="utf-8")
    assert drawn == wiring_picture.picture(), "Run: python -m tests.support.wiring_picture"
