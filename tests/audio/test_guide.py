from tests.support import wiring_picture
from tests.test_docs import command_lines
from wayside_node.settings import parse_settings


def test_the_guides_commands_that_need_no_board_run(wayside, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = {line[0]: line for line in command_lines("docs/guide.md")}
    lines["simulate"] += ["--set", "mission.days=0.01"]
    lines["flash"][-1:] = ["--export", "root"]
    for name in ("init", "simulate", "flash"):
        ran = wayside(*lines[name])
        assert ran.status == 0, ran.err
    assert parse_settings((tmp_path / "root/settings.json").read_bytes()).audio.i2s


def test_the_wiring_picture_is_of_the_default_node():
    drawn = wiring_picture.PICTURE.read_text(encoding="utf-8")
    assert drawn == wiring_picture.picture(), "Run: python -m tests.support.wiring_picture"
