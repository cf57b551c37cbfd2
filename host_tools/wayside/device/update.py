"""Replacing a board's installation so that an interruption leaves the old one or the new.

Code, settings and model are files named after their contents. New ones are copied beside the old
and verified; then main.py is replaced, in one step, by one that names them.
"""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from wayside.errors import CheckFailed, WaysideError
from wayside.shipped import shipped
from wayside_node.audio.framing import BLOCK, RATE_HZ
from wayside_node.settings import NO_PIN, Settings

FOLDER = "wayside_app"
_OUR_MAIN = b"# Wayside's launcher."
_PART = re.compile(rf"{FOLDER}/([\w.-]+)")
_VSYS_PIN = 29
_FOR_ROOT = "new-"
_SPARE_BLOCKS = 6  # the folder itself, and littlefs's copies of its lists


class Target(Protocol):
    """A stopped board. `call` runs a function of firmware/installer.py on it."""

    def call(self, function: str, *arguments: object) -> Any: ...

    def put(self, files: Mapping[str, bytes], folder: str) -> None: ...


@dataclass(frozen=True)
class Survey:
    """What a board says of itself."""

    version: tuple[int, ...]
    machine: str
    mpy_flags: int
    heap_bytes: int
    block_bytes: int
    blocks: int
    free_blocks: int
    main: bytes  # the start of main.py, if there is one
    frozen: str = ""  # the fingerprint of the firmware in its MicroPython image, if any

    @classmethod
    def of(cls, board: Target) -> "Survey":
        facts = board.call("survey")
        main = bytes.fromhex(facts["main"])
        return cls(**facts | {"version": tuple(facts["version"]), "main": main})

    def blocks_for(self, size: int) -> int:
        """Each of littlefs's blocks spends eight bytes on links, on average."""
        return math.ceil(size / (self.block_bytes - 8))

    def blocks_freed_by(self, size: int) -> int:
        """A small file may be stored in its folder's own blocks."""
        return self.blocks_for(size) if size > 512 else 0

    def kb(self, blocks: int) -> int:
        return blocks * self.block_bytes // 1024


@dataclass(frozen=True)
class Plan:
    files: dict[str, bytes]  # the new installation, its launcher last
    keep: list[str]  # what stays on the board while the rest is copied
    drops_old_model: bool
    saves_main: bool
    free_blocks: int  # afterwards

    @property
    def to_copy(self) -> dict[str, bytes]:
        return {name: content for name, content in self.files.items() if name not in self.keep}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def pack_code(modules: Mapping[str, bytes]) -> bytes:
    """.mpy files as the one file that main.py mounts.

    It is `WAYC`, a version byte (1), the index's length in three little-endian bytes, the index,
    and the files end to end. For each file, the index has a newline, its path from `/`, a tab, and
    its offset after the index in six hexadecimal digits.
    """
    index, start = "", 0
    for name, content in modules.items():
        index += f"\n/{name}\t{start:06x}"
        start += len(content)
    listing = index.encode()
    return b"WAYC\x01" + len(listing).to_bytes(3, "little") + listing + b"".join(modules.values())


def launcher_source() -> bytes:
    return (shipped("firmware") / "main.py").read_text(encoding="utf-8").encode()


def launcher_for(settings: bytes) -> bytes:
    """The launcher, told what a latched node must do before it has time to read its settings."""
    stated = json.loads(settings) if b"hold_pin" in settings else {}
    if stated.get("hold_pin", NO_PIN) == NO_PIN:
        return launcher_source()
    pins = tuple(stated.get("backlog_pins", ()))
    triggered = stated.get("wake", Settings.wake) == "pin"
    early = (
        stated["hold_pin"],
        stated.get("trigger_pin", Settings.trigger_pin) if triggered else NO_PIN,
        stated.get("supply_pin", _VSYS_PIN),
        tuple(stated.get("rails", {}).values()) if pins else (),
        (pins, RATE_HZ, BLOCK),
        stated.get("backlog_blocks", 0) if pins else 0,
    )
    return re.sub(rb"(?m)^EARLY\b.*$", f"EARLY = {early!r}".encode(), launcher_source())


def is_users(main: bytes) -> bool:
    """Whether a main.py is someone's own, and no launcher."""
    return bool(main) and not main.startswith(_OUR_MAIN)


def parts_named_by(launcher: bytes) -> list[str]:
    """The code, settings and model in `FOLDER` that a main.py starts."""
    return _PART.findall(launcher.decode(errors="replace"))


def installation_files(
    code: bytes,
    settings: bytes,
    model: bytes,
    data: Mapping[str, bytes] | None = None,
    frozen: str = "",
) -> dict[str, bytes]:
    """What to copy to `FOLDER`. The user's `data`, and last the launcher, go on to the root.

    With the fingerprint of a `frozen` firmware, `code` is the user's alone, or empty.
    """
    parts = (("code-{}.bin", code), ("settings-{}.json", settings), ("model-{}.bin", model))
    files = {name.format(_digest(content)[:12]): content for name, content in parts}
    paths = [f"{FOLDER}/{name}" for name in files]
    if not code:
        del files[next(iter(files))]
        paths[0] = ""
    launcher = launcher_for(settings)
    for name, value in (("INSTALLED", tuple(paths)), ("FROZEN", frozen)):
        launcher = re.sub(f"(?m)^{name} = .*$".encode(), f"{name} = {value!r}".encode(), launcher)
    for_root = {**(data or {}), "main.py": launcher}
    return files | {_FOR_ROOT + name: content for name, content in for_root.items()}


def plan_update(
    board: Target, survey: Survey, files: dict[str, bytes], in_place: bool = False
) -> Plan:
    """Decide what to copy and what must go first, without changing anything."""
    present: dict[str, int] = board.call("sizes", FOLDER)
    in_use = parts_named_by(survey.main)
    sound = [
        name
        for name, content in files.items()
        if present.get(name) == len(content)
        and board.call("digest", f"{FOLDER}/{name}") == _digest(content)
    ]
    old = [name for name in in_use if name in present and name not in files]
    held = {name: survey.blocks_freed_by(size) for name, size in present.items()}
    saves_main = is_users(survey.main)
    copied = [len(content) for name, content in files.items() if name not in sound]
    copied += [len(content) for name, content in files.items() if name.startswith(_FOR_ROOT)]
    copied += [board.call("sizes", ".")["main.py"]] if saves_main else []
    needed = sum(map(survey.blocks_for, copied)) + _SPARE_BLOCKS
    room = survey.free_blocks + sum(held[name] for name in present if name not in sound)
    if needed > room:
        raise WaysideError(
            f"This installation needs {survey.kb(needed):,} KB of flash, and the board has "
            f"{survey.kb(room):,} KB for it. Train with a smaller --max-bytes, or delete files "
            "from the board, such as a log that you have fetched. Nothing was changed."
        )

    def fits_beside(names: list[str]) -> bool:
        return needed + sum(held[name] for name in names) <= room

    staying = old if fits_beside(old) else [name for name in old if not name.startswith("model-")]
    if not fits_beside(staying):
        if not in_place:
            raise WaysideError(
                "The board's flash cannot hold the old firmware and the new at once. With "
                "--in-place the old goes first, and an interruption then leaves no node until "
                "you flash again. Nothing was changed."
            )
        staying = []
    drops_old_model = any(name.startswith("model-") and name not in staying for name in old)
    return Plan(files, sound + staying, drops_old_model, saves_main, room - needed)


def apply_update(board: Target, plan: Plan) -> str | None:
    """Copy, verify and switch. Returns where the user's own main.py went, if there was one."""
    board.call("clear", FOLDER, plan.keep)
    if plan.to_copy:
        board.put(plan.to_copy, FOLDER)
    for name, content in plan.to_copy.items():
        if board.call("digest", f"{FOLDER}/{name}") != _digest(content):
            raise CheckFailed(
                f"{name} reads back wrongly from the board, so the new installation was not "
                "started. Flash again; if it repeats, the board's flash is failing."
            )
    saved = board.call("save_main") if plan.saves_main else None
    for name in plan.files:
        if name.startswith(_FOR_ROOT):
            board.call("copy", f"{FOLDER}/{name}", name.removeprefix(_FOR_ROOT))
    board.call("clear", FOLDER, [name for name in plan.files if not name.startswith(_FOR_ROOT)])
    return saved
