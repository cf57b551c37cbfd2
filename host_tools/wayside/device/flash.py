"""Putting a node on a board: check, copy, verify, restart, and hear that it runs."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wayside.device import build, fit, freeze, transfer, update
from wayside.device.boot_loader import port_with_micropython
from wayside.device.console import Console, NoNode, Silence
from wayside.device.maintenance import DATA_FOLDER, StoppedBoard, await_node, last_words, stopped
from wayside.errors import CheckFailed, WaysideError, warn
from wayside.saving import write_folder
from wayside.settings import Installation
from wayside.settings.uplinking import keep_private
from wayside_node.board import SECRETS_FILE
from wayside_node.settings import parse_settings
from wayside_node.store.sizing import days_of_detail

_USER_FILE = "wayside_user.py"


@dataclass(frozen=True)
class Flashed:
    port: str
    status: dict[str, Any]  # the restarted node's answer to `status`
    copied_bytes: int
    log_kb: int  # 0 with a short log
    days_of_detail: int  # of single vehicles, at the traffic of node.toml
    frozen: bool = False  # the firmware is in the board's MicroPython, and was not sent


def _code(installation: Installation, arch: str | None, frozen: bool = False) -> bytes:
    lines = fit.keeps_lines(parse_settings(installation.settings))
    modules = {} if frozen else build.compile_firmware(arch, lines)
    for name, source in installation.user_files.items():
        if name.endswith(".py"):
            modules[f"{name.removesuffix('.py')}.mpy"] = build.compile_module(source, name, arch)
    return update.pack_code(modules) if modules else b""


def _check_pins(board: StoppedBoard, installation: Installation) -> None:
    """Only the board knows the pins of a portable profile."""
    uses = {use.key: use for use in installation.pins}
    numbers = {key: use.pin for key, use in uses.items()}
    for key in board.call("refused_pins", numbers, [key for key in uses if uses[key].analog]):
        kind = "ADC pin" if uses[key].analog else "pin"
        why = f"is {numbers[key]}, and this board has no such {kind}. Nothing was changed."
        raise WaysideError(f"{uses[key].place}: {key} {why}")


def _user_code(board: StoppedBoard, installation: Installation) -> bytes:
    if _USER_FILE in installation.user_files:
        return installation.user_files[_USER_FILE]
    sizes = board.call("sizes", ".")
    for name in {_USER_FILE, "wayside_user.mpy"} & set(sizes):
        return transfer.get_file(board.call, name, sizes[name])
    return b""


def _prepare(
    board: StoppedBoard,
    survey: update.Survey,
    installation: Installation,
    in_place: bool,
    short_log: bool,
) -> tuple[update.Plan, int]:
    """Everything that can refuse. Returns the plan, and the log's room as `fit.log_kb` has it."""
    fit.check_board(survey, installation.board)
    freeze.check_frozen(survey.frozen)
    wanted = parse_settings(installation.settings)
    if installation.frozen:
        fit.check_expected_image(survey, wanted)
    fit.check_model(survey, installation.classifier.model, wanted)
    _check_pins(board, installation)
    fit.tell_of_unfed(installation.classifier.model, wanted, _user_code(board, installation))
    arch = build.architecture(survey.mpy_flags)
    code = _code(installation, arch, bool(survey.frozen))
    data = {n: content for n, content in installation.user_files.items() if n[-3:] != ".py"}
    if installation.secrets:
        data[SECRETS_FILE] = installation.secrets()

    def plan_with(settings: bytes) -> update.Plan:
        files = update.installation_files(code, settings, installation.model, data, survey.frozen)
        return update.plan_update(board, survey, files, in_place)

    settings = installation.settings
    plan = plan_with(settings)
    logged = board.call("sizes", DATA_FOLDER).values()
    room_blocks = plan.free_blocks + sum(map(survey.blocks_freed_by, logged))
    # A frozen board leaves room for the whole firmware too, so that it can go back to stock.
    log_kb = fit.log_kb(survey, wanted, room_blocks, len(_code(installation, arch)))
    if not log_kb and not short_log:
        raise WaysideError(
            f"That would leave {survey.kb(room_blocks):,} KB of flash for the log, too little for "
            f"the mission's {wanted.totals_kb:,} KB of totals and some detail. Use a Pico 2, "
            "train with a smaller --max-bytes, shorten the mission, or accept losing records with "
            "--short-log. Nothing was changed."
        )
    if 0 < log_kb < wanted.log_kb:
        warn(f"The log is capped at {log_kb} KB, not {wanted.log_kb} KB, to fit the flash.")
        settings = json.dumps(json.loads(settings) | {"log_kb": log_kb}).encode()
        plan = plan_with(settings)
    return plan, log_kb


def _confirm(port: str, installation: Installation) -> dict[str, Any]:
    model = installation.classifier.model
    try:
        status = await_node(port)
    except NoNode as error:
        if words := "" if isinstance(error, Silence) else last_words(port):
            raise CheckFailed(
                f"The node is installed, but does not start. The board says:\n{words}"
            ) from None
        raise
    if "safe_mode" in status:
        raise CheckFailed(f"The node is installed, but in safe mode: {status['safe_mode']}")
    if status.get("model") != f"{model.crc:08x}":
        raise CheckFailed(
            f"{port}: the node runs another model than was installed. Is it another board?"
        )
    fit.tell_of_paging(status, model, parse_settings(installation.settings))
    if status.get("last_error"):
        warn(f"The node runs, but reports {status['last_error']}")
    return status


def flash(
    installation: Installation,
    port: str | None = None,
    *,
    new_battery: bool = False,
    in_place: bool = False,
    short_log: bool = False,
    uf2: Path | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> Flashed:
    """Install `wayside.settings.installation(...)`, keeping the log and the user's files.

    The restarted node has checked itself against the model's golden vectors. `in_place` lets the
    old firmware be deleted first, if the flash cannot hold both. `short_log` accepts a flash
    that has no room left for the mission's log. `uf2` is MicroPython, for a board in its boot
    loader.
    """
    _code(installation, "armv6m")  # a mistake in the user's file need not stop the node
    if installation.secrets:  # nor one in the passwords, or a board that is too small
        installation.secrets()
        fit.check_room(installation.classifier.model, parse_settings(installation.settings))
    port = port_with_micropython(port, installation.board, uf2, note)
    with stopped(port, note) as board:
        survey = update.Survey.of(board)
        plan, log_kb = _prepare(board, survey, installation, in_place, short_log)
        if plan.drops_old_model:
            note(
                "The flash cannot hold both models, so the old one goes first. If this is "
                "interrupted, the node waits in safe mode until you flash again."
            )
        saved = update.apply_update(board, plan)
        if not installation.secrets:
            board.call("forget_secrets", SECRETS_FILE)
        if saved:
            note(f"The board's own main.py is now {saved}.")
        if board.chatter:
            warn(
                f"The board prints {board.chatter!r} unasked. Delete what does that from its "
                "boot.py, since it keeps waking the node."
            )
    status = _confirm(port, installation)
    if new_battery:
        with Console(port) as node:
            node.ask("battery new")
            status = node.ask("status", "status")
    final = parse_settings(installation.settings)
    final.log_kb = log_kb
    days = days_of_detail(final, round(installation.vehicles_per_day)) if log_kb else 0
    copied_bytes = sum(map(len, plan.to_copy.values()))
    return Flashed(port, status, copied_bytes, log_kb, days, bool(survey.frozen))


def export(installation: Installation, folder: str | Path, force: bool = False) -> list[Path]:
    """Write the files that a board needs in its root, beside a firmware that mip installed."""
    user_code = installation.user_files.get(_USER_FILE, b"")
    fit.tell_of_unfed(
        installation.classifier.model, parse_settings(installation.settings), user_code
    )
    main = Path(folder, "main.py")
    if main.is_file() and update.is_users(main.read_bytes()):
        raise WaysideError(f"{main}: is your own, and would be replaced. Name another folder.")
    files = {
        "settings.json": installation.settings,
        "model.bin": installation.model,
        **installation.user_files,
        "main.py": update.launcher_for(installation.settings),
    }
    secrets = installation.secrets() if installation.secrets else None
    write_folder(folder, files, "flash", force)
    if secrets:
        keep_private(Path(folder), SECRETS_FILE, secrets)
    return [Path(folder, name) for name in [*files, *[SECRETS_FILE] * bool(secrets)]]
