"""A broker's address, the passwords' file, and the certificates that vouch for the broker.

No error here repeats an address or a line of that file, since either may hold a password.
"""

import re
import ssl
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wayside.errors import WaysideError
from wayside.tables.streams import read_text

SECRETS_FILE = "secrets.toml"
SECRETS_TEXT = """\
# Passwords for node.toml's [uplink]. Keep this file to yourself.
wifi_password = ""
broker_password = ""
"""
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_HOST = re.compile(r"[a-z0-9]([a-z0-9._-]{0,251}[a-z0-9])?")
_TOPIC = re.compile(r"[\w.-]+(/[\w.-]+)*", re.ASCII)
_CERTIFICATE = re.compile("-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)
_MOST_CERTIFICATES = 4  # each takes a few KB of a board's RAM


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: bool
    user: str = ""
    topic: str = "wayside"

    def __str__(self) -> str:
        return f"{'mqtts' if self.tls else 'mqtt'}://{self.host}:{self.port}"


def broker_at(url: str) -> Broker:
    """From mqtts://[USER@]HOST[:PORT][/TOPIC]. ValueError says what is wrong, as a predicate."""
    if re.search(r"^(\w+://)?[^/:@]*:(?!//).*@", url.strip()):
        raise ValueError(f"holds a password. Put that in {SECRETS_FILE}, as broker_password.")
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise ValueError("is not an address. Write it as mqtts://USER@HOST:PORT.") from None
    if parts.scheme not in _PORTS:
        raise ValueError("must start with mqtts://, or with mqtt:// to send in plain text.")
    if not _HOST.fullmatch(host) or port == 0 or parts.query or parts.fragment:
        raise ValueError("is not an address. Write it as mqtts://USER@HOST:PORT.")
    topic = parts.path.strip("/") or Broker.topic
    if not _TOPIC.fullmatch(topic) or len(topic) > 100:
        raise ValueError("ends in a topic that is not plain letters, digits and slashes.")
    user = unquote(parts.username or "")
    return Broker(host, port or _PORTS[parts.scheme], parts.scheme == "mqtts", user, topic)


@dataclass(frozen=True)
class Secrets:
    wifi_password: str = field(default="", repr=False)
    broker_password: str = field(default="", repr=False)


def read_secrets(path: Path) -> Secrets:
    cure = 'Write wifi_password = "..." and broker_password = "...", in straight quotes.'
    try:
        values = tomllib.loads(read_text(path, "a file of passwords"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        raise WaysideError(
            f"{path}{f', line {line[1]}' if line else ''}: not valid TOML. {cure} "
            "A password with a backslash goes in 'single quotes'."
        ) from None
    known = values.keys() <= vars(Secrets()).keys()
    if not known or not all(
        isinstance(text, str) and len(text) <= 1000 for text in values.values()
    ):
        raise WaysideError(f"{path}: holds something other than the two passwords. {cure}")
    return Secrets(**values)


def read_authorities(path: Path) -> list[bytes]:
    """The certificates of a PEM file, each in DER."""
    try:
        found = [
            ssl.PEM_cert_to_DER_cert(text)
            for text in _CERTIFICATE.findall(read_text(path, "a certificate"))
        ]
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=b"".join(found))
    except (ValueError, ssl.SSLError):
        raise WaysideError(
            f"{path}: holds no certificate. Give that of the authority which signed the "
            "broker's, as PEM text that starts with -----BEGIN CERTIFICATE-----."
        ) from None
    if len(found) > _MOST_CERTIFICATES:
        raise WaysideError(
            f"{path}: holds {len(found)} certificates, and a node has room for "
            f"{_MOST_CERTIFICATES}. Keep only that of the authority which signed the broker's."
        )
    return found
