"""The update's steps, on the unix port with a littlefs image."""

import json
import random
from functools import cache

import pytest

from tests.support import ROOT
from tests.support.disks import DEVICE, UnixBoard, replay
from tests.support.models import mixed_dataset, paper_model
from tests.support.nodes import Bench, traffic
from tests.support.runtimes import RUNTIMES, require
from wayside.device import build, update
from wayside.errors import CheckFailed, WaysideError
from wayside.modelfile import with_sections
from wayside_sim import runtimes

pytestmark = pytest.mark.micropython
LAUNCHER = "new-main.py"

# Cut the power before and halfway through each write, then boot what main.py names.
EVERY_CUT = """
import binascii
journal = json.load(open("journal.json"))
def checksum(paths):
    return [binascii.crc32(open(path, "rb").read()) for path in paths]
def boot():
    if "main.py" not in os.listdir() or not os.stat("main.py")[6]:
        return "blank"
    import main
    there = ["wayside_app/" + name for name in os.listdir("wayside_app")]
    read = ["main.py"] + [path for path in main.INSTALLED if path.lstrip("/") in there]
    # Most cuts leave the same bytes in every file that a boot reads.
    key = tuple(checksum(read))
    if key not in booted:
        booted[key] = start(main)
    return booted[key]
booted = {}
def start(main):
    main.mount_code(main.INSTALLED[0])
    from bench_board import BenchBoard
    from wayside_node.model import Model
    from wayside_node.node import Node
    from wayside_node.settings import parse_settings
    settings = parse_settings(open(main.INSTALLED[1]).read())
    try:
        model = Model(open(main.INSTALLED[2], "rb"))
    except OSError:
        return "no model"
    Node(BenchBoard(), settings, model).step()
    import wayside_user
    return " ".join([wayside_user.EDITION, settings.name, str(model.class_count)])
for at, data in journal + [[0, ""]]:
    data = bytes.fromhex(data)
    for part in (b"", data[: len(data) // 2]):
        flash = Flash(bytearray(image))
        flash.apply(at, part)
        mount(flash)
        sys.modules.clear()
        sys.path[:] = [""]
        print(json.dumps([boot(), checksum(KEPT)]))
        if "main" in sys.modules and sys.modules["main"].MOUNT in sys.path:
            sys.modules["main"].CodeFile.umount = lambda _: None
            vfs.umount(sys.modules["main"].MOUNT)
    image[at : at + len(data)] = data
"""


@cache
def edition(name, classes, padding=0):
    """An installation in which the code, the settings and the model each say which it is."""
    require("micropython")
    modules = build.compile_firmware(build.architecture(runtimes.mpy_flags("micropython")))
    modules["wayside_user.mpy"] = build.compile_module(f"EDITION = {name!r}".encode(), "u", None)
    model = paper_model(mixed_dataset(classes=classes))[1].blob
    model = with_sections(model, {b"FILL": random.Random(0).randbytes(padding)}, required=False)
    settings = json.dumps({"version": 1, "name": name}).encode()
    return update.installation_files(update.pack_code(modules), settings, model)


@cache
def users_files():
    bench = Bench(traffic(20)).run(700)
    log = {f"wayside_data/{name}": content for name, content in bench.storage.files.items()}
    assert len(log) >= 3
    return log | {"bench_board.py": (ROOT / "tests/support/bench_board.py").read_bytes()}


def code_blocks():
    return len(next(iter(edition("old", 3).values()))) // 4088 + 1


def roomy_board():
    return UnixBoard(users_files(), blocks=2 * code_blocks() + 30)


def install(board, files, in_place=False):
    plan = update.plan_update(board, update.Survey.of(board), files, in_place)
    update.apply_update(board, plan)
    return plan


def outcomes_of_every_cut(board, files):
    """What boots after each cut, with repeats run together."""
    before, board.journal = bytes(board.image), []
    install(board, files)
    script = f"{DEVICE}KEPT = {list(users_files())}\n{EVERY_CUT}"
    given = {"disk.bin": before, "journal.json": json.dumps(board.journal).encode()}
    boots = list(map(json.loads, runtimes.run_script("micropython", script, given).splitlines()))
    print(len(board.journal), "erases and programs")
    assert len(boots) == 2 * len(board.journal) + 2 > 100
    assert all(kept == boots[0][1] for _, kept in boots)
    outcomes = [outcome for outcome, _ in boots]
    return [now for last, now in zip([None, *outcomes], outcomes, strict=False) if now != last]


def test_a_cut_at_any_write_of_an_update_leaves_the_old_node_or_the_new():
    board = roomy_board()
    install(board, edition("old", 3))
    assert outcomes_of_every_cut(board, edition("new", 4)) == ["old old 3", "new new 4"]
    installed = {f"wayside_app/{name}" for name in edition("new", 4) if name != LAUNCHER}
    assert set(board.files()) == {*users_files(), *installed, "main.py"}


def test_a_cut_in_the_first_installation_leaves_a_blank_board_or_the_node():
    assert outcomes_of_every_cut(roomy_board(), edition("new", 4)) == ["blank", "new new 4"]


def test_a_model_too_large_for_two_copies_leaves_only_its_absence_between():
    board = UnixBoard(users_files(), blocks=2 * code_blocks() + 49)
    assert not install(board, edition("old", 3, 80_000)).drops_old_model
    new = edition("new", 4, 80_000)
    assert update.plan_update(board, update.Survey.of(board), new).drops_old_model
    assert outcomes_of_every_cut(board, new) == ["old old 3", "no model", "new new 4"]


def test_an_interrupted_update_is_finished_by_the_next():
    board = roomy_board()
    install(board, edition("old", 3))
    before, board.journal = bytearray(board.image), []
    install(board, edition("new", 4))
    for share in (0.3, 0.9, 0.98):
        cut = replay(before.copy(), board.journal[: int(share * len(board.journal))])
        again = UnixBoard(image=cut)
        install(again, edition("new", 4))
        assert again.files() == board.files()


def test_only_what_changed_or_is_damaged_is_copied():
    board = roomy_board()
    code, settings, model, _ = files = edition("old", 3)
    install(board, files)
    assert list(install(board, files).to_copy) == [LAUNCHER]
    board.put({model: files[model][:-1] + b"?"}, update.FOLDER)
    assert list(install(board, files).to_copy) == [model, LAUNCHER]
    renamed = update.installation_files(files[code], files[settings] + b" ", files[model])
    assert [name[:4] for name in install(board, renamed).to_copy] == ["sett", "new-"]


def test_a_copy_that_reads_back_wrongly_is_never_started():
    board = roomy_board()
    install(board, edition("old", 3))
    launcher, put = board.files()["main.py"], board.put
    board.put = lambda files, to: put({n: c[:-1] + b"?" for n, c in files.items()}, to)
    with pytest.raises(CheckFailed, match="reads back wrongly"):
        install(board, edition("new", 4))
    assert board.files()["main.py"] == launcher


def test_the_users_own_main_is_kept():
    board = UnixBoard({"main.py": b"mine", "main_before_wayside1.py": b"older"})
    install(board, edition("old", 3))
    install(board, edition("new", 4))
    kept = {name: content for name, content in board.files().items() if "before" in name}
    assert kept == {"main_before_wayside1.py": b"older", "main_before_wayside2.py": b"mine"}


def test_whatever_is_not_refused_fits():
    results = set()
    for blocks in range(code_blocks() + 6, code_blocks() + 16):
        board = UnixBoard(blocks=blocks)
        try:
            install(board, edition("old", 3))
            results.add("fits")
        except WaysideError as refusal:
            results.add((str(refusal)[-20:], len(board.journal)))
    assert results == {"fits", ("Nothing was changed.", 0)}


def test_firmware_is_replaced_in_place_only_when_asked():
    board = UnixBoard(blocks=code_blocks() + 20)
    install(board, edition("old", 3))
    with pytest.raises(WaysideError, match="--in-place"):
        install(board, edition("new", 4))
    install(board, edition("new", 4), in_place=True)
    assert board.files()["main.py"] == edition("new", 4)[LAUNCHER]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_launcher_opens_code_format_1_and_no_other(runtime):
    require(runtime)
    code = (ROOT / "tests/samples/code-v1.bin").read_bytes()

    def start(content):
        files = update.installation_files(content, b"", b"")
        laid = {f"wayside_app/{name}": content for name, content in files.items()}
        laid["launcher.py"] = files[LAUNCHER]
        return runtimes.run_script(runtime, "import launcher\nlauncher.start()", laid)

    assert start(code) == "started\n"
    assert "not code format 1" in start(code.replace(b"WAYC\x01", b"WAYC\x02"))
