"""Whether an installation suits a board, from what the board says of itself."""

from collections.abc import Mapping
from typing import Any

from wayside.device.ports import INSTALL_MICROPYTHON
from wayside.device.update import Survey
from wayside.errors import WaysideError, warn
from wayside_node.audio.framing import BLOCK
from wayside_node.audio.front_end import TAG, FrontEnd
from wayside_node.boards.names import kind_of
from wayside_node.engine import workspace
from wayside_node.model import RESIDENT_BYTES, Model
from wayside_node.settings import Settings
from wayside_node.store.segments import FILES

_OLDEST_MICROPYTHON = (1, 25)
# The first MicroPython that sleeps well on a board, and what earlier ones do.
_SLEEPS_FROM = {
    "pico_w": ((1, 26), "wakes a Pico W every 64 ms"),
    "pico2": ((1, 29), "ends a Pico 2's sleeps early or pauses its watchdog in them"),
    "pico2_w": ((1, 29), "ends a Pico 2 W's sleeps early or pauses its watchdog in them"),
}
# Free on a bare board, with MicroPython 1.29. The Pico's is 1.25's, less what 1.29 should take;
# the others are assumed. A portable board is taken for a Pico.
_HEAP_BYTES = {
    "pico": 230_000,
    "pico_w": 180_000,
    "pico2": 470_000,
    "pico2_w": 420_000,
    "portable": 230_000,
}
# The firmware's heap on the emulated Pico, on its battery. `benchmarks.node_heap` checks the sums.
_STOCK_BYTES = (120_000, 148_000, 158_000)  # by the number of sound sensors
_SECOND_MICROPHONE_BYTES = (0, 28_000, 50_000)  # the last is inferred: a Pico cannot hold it
_FROZEN_SAVES_BYTES = (50_000, 80_000)  # at least: for a table node, and for one that listens
_STOP_RULE_BYTES = 5000
_GOVERNOR_BYTES, _I2S_BYTES = 9000, 14_000
_CLOCK_BYTES, _LATCH_BYTES = 8000, 10_000
# Its code takes 21 KB on the emulated Pico. TLS is assumed: two buffers, and a handshake.
_UPLINK_BYTES, _TLS_BYTES = 24_000, 50_000
_OLDEST_WITH_UPLINK = (1, 26)  # the first with hard timers
_ATTRIBUTE_BYTES = 50
_WORKING_BYTES = 16_000  # for booting's own code and gaps, and for the console's commands
_SMALL_TABLES_BYTES = 8 * 1024
_LEAST_LOG_KB = 16
_SPARE_BLOCKS = 8  # the data folder, the saved state, and the copy that an append makes


def check_board(survey: Survey, wanted: str) -> None:
    if survey.version < _OLDEST_MICROPYTHON:
        raise WaysideError(
            f"The board has MicroPython {'.'.join(map(str, survey.version))}, and Wayside needs "
            f"1.25 or later. {INSTALL_MICROPYTHON}"
        )
    found = kind_of(survey.machine)
    if wanted not in (found, "portable"):
        raise WaysideError(
            f'node.toml is for the board "{wanted}", but this is a {survey.machine}. '
            f'Choose the board "{found}" there. Nothing was changed.'
        )
    version, fault = _SLEEPS_FROM.get(found, (_OLDEST_MICROPYTHON, ""))
    if survey.version < version:
        warn(f"MicroPython before 1.{version[1]} {fault}. {INSTALL_MICROPYTHON}")


def firmware_bytes(model: Model, settings: Settings) -> int:
    """The heap that a stock node takes beside the model's tables."""
    sensors = len(FrontEnd(model).channels) if TAG in model.sections else 0
    stops = not sensors and (settings.stop != "none" or settings.governor is not None)
    pool_bytes = 4 * workspace.size_words(model, settings.capacity)
    model_bytes = _ATTRIBUTE_BYTES * model.attribute_count + 4 * sum(model.bins)
    own_bytes = _STOCK_BYTES[sensors] + _STOP_RULE_BYTES * stops + _latch_bytes(settings)
    own_bytes += _GOVERNOR_BYTES * bool(settings.governor) + _I2S_BYTES * settings.audio.i2s
    if settings.audio.second_microphone_pin >= 0:
        own_bytes += _SECOND_MICROPHONE_BYTES[sensors]
    if settings.uplink:
        own_bytes += _UPLINK_BYTES + _TLS_BYTES * settings.uplink["tls"]
    return own_bytes + pool_bytes + model_bytes


def _latch_bytes(settings: Settings) -> int:
    ring_bytes = 2 * BLOCK * len(settings.backlog_pins) * max(0, settings.backlog_blocks - 2)
    return _CLOCK_BYTES * bool(settings.rtc) + _LATCH_BYTES * (settings.hold_pin >= 0) + ring_bytes


def keeps_lines(settings: Settings) -> bool:
    """Whether the firmware is compiled with line numbers. They take 5 KB of heap."""
    return settings.board == "pico2" or settings.audio.second_microphone_pin < 0


def heap_of(model: Model, settings: Settings, frozen: bool) -> int:
    """What a board of that kind has for a node, as `stays_in_ram` and `shortage` count it."""
    return _HEAP_BYTES[settings.board] + _FROZEN_SAVES_BYTES[TAG in model.sections] * frozen


def stays_in_ram(model: Model, settings: Settings, heap_bytes: int | None = None) -> bool:
    """Whether a stock node holds the tables in RAM. If not, they are read from flash."""
    heap_bytes = heap_bytes or _HEAP_BYTES[settings.board]
    room_bytes = heap_bytes - firmware_bytes(model, settings) - _WORKING_BYTES
    return model.table_bytes <= max(min(room_bytes, RESIDENT_BYTES), 2 * model.row_bytes)


def shortage(model: Model, settings: Settings, heap_bytes: int | None = None) -> str:
    """Why the node cannot run in that heap, or a stock board's; empty if it can.

    Tables too large for RAM are read from flash, but two of their rows must fit.
    """
    heap_bytes = heap_bytes or _HEAP_BYTES[settings.board]
    room_bytes = max(0, heap_bytes - firmware_bytes(model, settings) - _WORKING_BYTES)
    least_bytes = min(model.table_bytes, 2 * model.row_bytes)
    if least_bytes <= room_bytes:
        return ""
    if settings.uplink and settings.board == "pico_w":
        return (
            "A Pico W has too little RAM for this node and its uplink. Use a Pico 2 W, with "
            'board.profile = "pico2_w".'
        )
    return (
        f"The model needs {-(-least_bytes // 1024):,} KB of RAM, and the board has "
        f"{room_bytes // 1024:,} KB beside the firmware. Train with a smaller --max-bytes, "
        "or lower the buffer's capacity."
        + " Or lower latch.backlog_ms, or use `wayside freeze`." * bool(settings.backlog_pins)
        + " Two microphones may need `wayside freeze`, or a Pico 2."
        * (settings.audio.second_microphone_pin >= 0)
    )


def check_room(model: Model, settings: Settings) -> None:
    """What can be refused before any board is asked: a node too large even when frozen."""
    if why := shortage(model, settings, heap_of(model, settings, frozen=True)):
        raise WaysideError(f"{why} Nothing was changed.")


def check_model(survey: Survey, model: Model, settings: Settings) -> None:
    if settings.uplink and survey.version < _OLDEST_WITH_UPLINK:
        raise WaysideError(f"An uplink needs MicroPython 1.26 or later. {INSTALL_MICROPYTHON}")
    saved_bytes = _FROZEN_SAVES_BYTES[TAG in model.sections] * bool(survey.frozen)
    heap_bytes = survey.heap_bytes + saved_bytes
    if why := shortage(model, settings, heap_bytes):
        raise WaysideError(f"{why} Nothing was changed.")


def check_expected_image(survey: Survey, settings: Settings) -> None:
    """For a latched node whose node.toml says that its image is frozen."""
    if survey.frozen:
        return
    found = "node.toml has latch.frozen = true, and the board has stock MicroPython"
    cure = "Install the image of `wayside freeze`, and flash again."
    if settings.audio.second_microphone_pin >= 0 and settings.board == "pico":
        raise WaysideError(
            f"{found}, with no RAM for two microphones. {cure} Nothing was changed."
        )
    warn(f"{found}. It will boot about four times more slowly, and not last as simulated. {cure}")


def tell_of_unfed(model: Model, settings: Settings, user_code: bytes) -> None:
    """`user_code` is that of the wayside_user.py which the node will have."""
    if TAG in model.sections or b"read_sensor" in user_code:
        return
    unfed = [name for name in model.attribute_names() if name not in settings.inputs]
    if unfed:
        named = ", ".join(unfed[:5]) + (f" and {len(unfed) - 5} more" if unfed[5:] else "")
        result = "are missing" if settings.inputs else "are missing, so no vehicle gets a label"
        warn(
            f"Nothing feeds the model's {named}. Those readings {result}. Give each a pin under "
            "[inputs], or write read_sensor in a wayside_user.py of user_files."
        )


def paging_note(model: Model) -> str:
    """Nothing is said of small tables, whose rows are quickly read."""
    if model.table_bytes <= _SMALL_TABLES_BYTES:
        return ""
    return (
        f"The model's {model.table_bytes // 1024:,} KB of tables do not fit RAM. The node "
        "reads each SPODE's row from flash, which takes more time and energy."
    )


def tell_of_paging(status: Mapping[str, Any], model: Model, settings: Settings) -> None:
    """The node has the last word, since the user's code takes heap too."""
    text = paging_note(model)
    if not (text and status.get("paged")):
        return
    if stays_in_ram(model, settings):
        text += " `simulate` assumes RAM, so an allowance buys fewer SPODEs than it predicts."
    room_bytes = status["free_heap"] - _WORKING_BYTES
    if room_bytes > 0:
        # The cap is on the whole file, and only its tables need this room.
        most_kb = min(room_bytes + model.file_bytes - model.table_bytes, RESIDENT_BYTES) // 1024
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
