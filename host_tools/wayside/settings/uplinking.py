"""[uplink]: what the board is told, what its radio costs, and the file that holds its secrets."""

import base64
import json
import os
from pathlib import Path
from typing import Any

from wayside.settings.broker import (
    SECRETS_TEXT,
    Secrets,
    broker_at,
    read_authorities,
    read_secrets,
)
from wayside.settings.reader import Deployment
from wayside.settings.schema import Uplink
from wayside_sim.files import unwritable, write_atomically

_NTP_PORT = 123


def link_settings(uplink: Uplink) -> dict[str, Any]:
    """The fields of the firmware's Link, or none for a node that does not report home."""
    if uplink.url is None:
        return {}
    time_host, _, time_port = uplink.time_server.partition(":")
    return vars(broker_at(uplink.url)) | {
        "network": uplink.wifi or "",
        "every_s": 60 * uplink.every_minutes,
        "deadline_s": uplink.deadline_s,
        "time_host": time_host,
        "time_port": int(time_port or _NTP_PORT),
        "home_assistant": uplink.home_assistant,
        "radio_uw": round(1000 * uplink.radio_mw),
    }


def radio_mean_mw(uplink: Uplink, awake_mw: float) -> float:
    if uplink.url is None:
        return 0.0
    return (awake_mw + uplink.radio_mw) * uplink.call_s / (60 * uplink.every_minutes)


def board_secrets(deployment: Deployment, joins_wifi: bool = True) -> bytes:
    """The passwords and certificates for a board. They are read only when they are needed."""
    uplink = deployment.values.uplink
    broker = broker_at(uplink.url or "")
    if joins_wifi and not uplink.wifi:
        raise deployment.refusal("uplink.wifi", "is missing. Name the network.", "uplink.url")
    if joins_wifi and broker.host in ("localhost", "127.0.0.1"):
        why = "names the node itself. Give the name by which the network knows the broker."
        raise deployment.refusal("uplink.url", why)
    if broker.tls and not uplink.ca_file:
        why = "is missing. Name the certificate of the authority that signed the broker's."
        raise deployment.refusal("uplink.ca_file", why, "uplink.url")
    secrets = Secrets()
    if joins_wifi or broker.user:
        secrets = read_secrets(deployment.file(uplink.secrets, "uplink.secrets"))
    found = []
    if broker.tls and uplink.ca_file:
        found = read_authorities(deployment.file(uplink.ca_file, "uplink.ca_file"))
    authorities = [base64.b64encode(certificate).decode() for certificate in found]
    return json.dumps(vars(secrets) | {"authorities": authorities}, ensure_ascii=False).encode()


def keep_private(folder: Path, name: str, content: bytes | None = None) -> None:
    """Tell git to ignore a file of passwords, and write it for its owner alone.

    With no `content` it is an empty form, unless there is a file already.
    """
    ignore, path = folder / ".gitignore", folder / name
    lines = ignore.read_bytes().splitlines() if ignore.is_file() else []
    if name.encode() not in lines:
        write_atomically(ignore, b"\n".join([*lines, name.encode(), b""]))
    existed = path.exists()
    try:
        os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))
        path.chmod(0o600)
    except OSError as error:
        raise unwritable(path, error) from None
    if content is not None or not existed:
        write_atomically(path, content or SECRETS_TEXT)  # which keeps the mode
