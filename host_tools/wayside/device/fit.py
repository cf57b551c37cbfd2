"""Whether an installation suits a board, from what the board says of itself."""

from collections.abc import Mapping
from typing import Any

from wayside.device.ports import INSTALL_MICROPYTHON
from wayside.device.update import Survey
from wayside.errors import WaysideError, warn
from wayside_node.model import RESIDENT_BYTES, Model
from wayside_node.settings import Settings
from wayside_node.store.segments import FILES

_OLDEST_MICROPYTHON = (1, 25)
_FIRMWARE_HEAP_BYTES = 80 * 1024
# Booting needs this much beyond what a running node uses, for its own code and for gaps.
_BOOT_BYTES = 32 * 1024
_LEAST_LOG_KB = 16
_SPARE_BLOCKS = 8  # the data folder, the saved state, and the copy that an append makes


def _kind(machine: str) -> str:
    """As the firmware's `boards.rp2.adapter` decides it."""
    wireless = " W " in machine
    if "RP2350" in machine:
        return "portable" if wireless else "pico2"
    if "RP2040" in machine:
        return "pico_w" if wireless else "pico"
    return "portable"


def check_board(survey: Survey, wanted: str) -> None:
    if survey.version < _OLDEST_MICROPYTHON:
        raise WaysideError(
            f"The board has MicroPython {'.'.join(map(str, survey.version))}, and Wayside needs "
            f"1.25 or later. {INSTALL_MICROPYTHON}"
        )
    found = _kind(survey.machine)
    if wanted not in (found, "portable"):
        raise WaysideError(
            f'node.toml is for the board "{wanted}", but this is a {survey.machine}. '
            f'Choose the board "{found}" there. Nothing was changed.'
        )


def check_model(survey: Survey, model: Model) -> None:
    """Tables too large for RAM are read from flash, but two of their rows must fit."""
    room_bytes = max(0, survey.heap_bytes - _FIRMWARE_HEAP_BYTES)
    least_bytes = min(model.table_bytes, 2 * model.row_bytes)
    if least_bytes > room_bytes:
        raise WaysideError(
            f"The model needs {least_bytes // 1024:,} KB of RAM, and the board has "
            f"{room_bytes // 1024:,} KB beside the firmware. Train with a smaller --max-bytes. "
            "Nothing was changed."
        )


def resident_kb(status: Mapping[str, Any]) -> int:
    """The largest model that a node, whose tables are now in flash, would hold in RAM."""
    return int(min(max(status["free_heap"] - _BOOT_BYTES, 0), RESIDENT_BYTES) // 1024)


def tell_of_paging(status: Mapping[str, Any], model: Model) -> None:
    """Only the node knows, since its settings and the user's code take heap too."""
    if not status.get("paged"):
        return
    text = f"The model's {model.table_bytes // 1024:,} KB of tables do not fit RAM. The node "
    text += "reads each SPODE's row from flash, which takes more time and energy."
    if not model.paged:
        text += " `simulate` assumes RAM, so an allowance buys fewer SPODEs than it predicts."
    if most_kb := resident_kb(status):
        text += f" To keep them in RAM, train with --max-bytes {most_kb * 1024}."
    warn(text)


def log_kb(survey: Survey, settings: Settings, room_blocks: int, code_bytes: int) -> int:
    """The largest cap on the detailed log, up to the wanted one, that `room_blocks` can hold.

    The hourly totals come first. Then, if a log still fits, room for the next update's firmware.
    It is 0 if not even the totals and the least log fit.
    """
    totals_blocks = FILES * survey.blocks_for(settings.totals_kb * 1024 // FILES)
    left_blocks = room_blocks - totals_blocks - _SPARE_BLOCKS
    for blocks in (left_blocks - survey.blocks_for(code_bytes), left_blocks):
        fitting_kb = blocks // FILES * FILES * (survey.block_bytes - 8) // 1024
        if fitting_kb >= _LEAST_LOG_KB:
            return min(fitting_kb, settings.log_kb)
    return 0
