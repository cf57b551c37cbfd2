import pytest

from tests.support.sound import write_folder
from tests.test_docs import command_lines


@pytest.mark.filterwarnings("ignore::wayside.errors.WaysideWarning")
def test_the_guides_commands_that_need_no_board_run(wayside, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "clips", 36)
    lines = {line[0]: line for line in command_lines("docs/guide.md")}
    lines["simulate"] += ["--set", "mission.days=0.5"]
    for name in ("evaluate", "train", "init", "simulate"):
        ran = wayside(*lines[name])
        assert ran.status == 0, ran.err
    assert "36 recordings" in ran.out
    assert (tmp_path / "site/plan.html").stat().st_size > 10_000
