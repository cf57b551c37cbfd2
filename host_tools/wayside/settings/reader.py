"""Reading node.toml and `--set`, and naming each mistake with its line and its cure."""

import os
import re
import tomllib
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from wayside.errors import WaysideError, suggest
from wayside.settings import pins
from wayside.settings.migration import level_detector_note, without_level_detector
from wayside.settings.schema import VERSION, NodeToml, Section
from wayside.settings.source import Source
from wayside.tables.streams import read_text
from wayside_node.settings_check import RANGES

_MOST_MISTAKES = 5
_FILE_KEYS = (
    "model",
    "costs",
    "solar.file",
    "traffic.data",
    "traffic.replay",
    "uplink.secrets",
    "uplink.ca_file",
)
_UNITS = {
    "mah": "mAh", "mw": "mW", "mv": "mV", "v": "V", "ms": "ms", "s": "s", "uj": "uJ", "hz": "Hz",
    "mhz": "MHz", "c": "degrees C", "ohm": "ohm", "kb": "KB", "db": "dB", "days": "days",
    "percent": "percent",
}  # fmt: skip
_WANTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false, without quotes",
    "string_type": "text in quotes",
    "list_type": "a list in square brackets",
    "string_too_short": "some text, or remove the line",
    "dict_type": "a table",
    "model_type": "a table",
}


@dataclass(frozen=True)
class Deployment:
    """A checked node.toml. The files that it names have not been opened yet."""

    path: Path
    values: NodeToml
    source: Source = field(default=Source(), compare=False, repr=False)
    notes: tuple[str, ...] = ()
    """What a released file states that no longer has an effect, in sentences."""

    def file(self, name: str, key: str = "") -> Path:
        """A file named in node.toml: relative to its folder, with either kind of slash.

        Given the `key` that names it, the file must exist.
        """
        path = self.path.parent / os.path.expanduser(name.replace("\\", "/"))
        if key and not os.path.exists(path):
            raise self.refusal(key, f"names {path}, which does not exist. Correct it.")
        return path

    def refusal(self, key: str, why: str, *related: str) -> WaysideError:
        """Placed where `key` was set, or else one of the `related` keys."""
        return WaysideError(f"{self.source.where(self.path, key, *related)}: {key} {why}")

    def fitted(self, setting: str, value: float, key: str) -> int:
        """A board's setting that is worked out from `key`, if the board can take it."""
        most = RANGES[setting][1]
        if round(value) > most:
            why = f"makes the node's {setting} {value:,.0f}, and the limit is {most:,}. Lower it."
            raise self.refusal(key, why)
        return round(value)


def load(path: str | Path, overrides: Iterable[str] = (), name: str | None = None) -> Deployment:
    """Read and check a node.toml, or the one in a folder.

    Each override is `section.key=value`, as for `--set`. `name` replaces the node's name.
    """
    path = Path(path)
    if path.is_dir():
        path /= "node.toml"
    text = read_text(path, "a node.toml")
    values = _parsed(path, text)
    flags = {".".join(_override(values, override)): "--set" for override in overrides}
    if name is not None:
        values["name"], flags["name"] = name, "--name"
    source = Source(text, flags)
    version = values.get("version", VERSION)
    if type(version) is int and version != VERSION:
        raise WaysideError(
            f"{source.where(path, 'version')}: has version {version}, and this Wayside reads "
            f"version {VERSION}. Upgrade Wayside, or correct the number."
        )
    retired = without_level_detector(values)
    notes = (level_detector_note(source.where(path, *retired), retired),) if retired else ()
    try:
        deployment = Deployment(path, NodeToml.model_validate(values), source, notes)
    except ValidationError as invalid:
        # A mistyped key explains the missing one, so it comes first.
        errors = sorted(invalid.errors(), key=lambda error: error["type"] == "missing")
        lines = []
        for error in errors[:_MOST_MISTAKES]:
            place = [part for part in error["loc"] if isinstance(part, str) and part != "[key]"]
            key = ".".join(place)
            lines.append(f"{source.where(path, key)}: {key} {_complaint(place, error)}")
        raise WaysideError("\n".join(dict.fromkeys(lines))) from None
    for conflict in chain(deployment.values.conflicts(), pins.conflicts(deployment.values)):
        raise deployment.refusal(*conflict)
    return deployment


def _parsed(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1].strip()[:100] if found else ""
        if re.search(r"passw|pwd|://.*@", line, re.IGNORECASE):
            raise WaysideError(
                f"{path}: not valid TOML: {error}. The line is not shown, since it may hold a "
                "password. Those go in secrets.toml."
            ) from None
        shown = f" The line is: {line}\n" if line else " "
        raise WaysideError(f"{path}: not valid TOML: {error}.{shown}{_cure(line)}") from None


def _cure(line: str) -> str:
    key, _, value = (part.strip() for part in line.partition("#")[0].partition("="))
    if line.startswith("```"):
        return "Remove the ``` lines that came with the pasted text."
    if re.search("[\u2018\u2019\u201c\u201d]", value):
        return 'Use straight quotes (") in place of curly ones.'
    if "\\" in value:
        return "Write paths with forward slashes, or in 'single quotes'."
    if re.fullmatch(r"[-+]?\d+,\d+", value):
        return "Write numbers with a decimal point and no commas."
    if re.fullmatch(r"[-+]?[\d.]+\s*[^\d\s].*", value):
        return f"Write the number alone{_unit(key)}."
    if value.lower() in ("true", "false", "yes", "no", "on", "off"):
        return "Write true or false, in lower case."
    return 'Write each line as key = 5 or key = "text". `wayside init` writes an example.'


def _unit(key: str) -> str:
    unit = _UNITS.get(key.rpartition("_")[2])
    return f", in {unit}" if unit else ""


def _override(values: dict[str, Any], override: str) -> list[str]:
    dotted, equals, text = override.partition("=")
    keys = [key.strip() for key in dotted.split(".")]
    if not (equals and all(keys)):
        raise WaysideError(f"--set {override}: write it as in mission.days=14.")
    table = values
    for key in keys[:-1]:
        table = table.setdefault(key, {})
        if not isinstance(table, dict):
            raise WaysideError(f"--set {override}: {key} is a value, not a table of settings.")
    try:
        table[keys[-1]] = tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        table[keys[-1]] = text.strip()  # a shell takes the quotes off
    if text.strip() and _is_text(keys) and not isinstance(table[keys[-1]], str):
        table[keys[-1]] = text.strip()
    # On a command line, a file is looked for where the user stands before it is beside node.toml.
    value = table[keys[-1]]
    if ".".join(keys) in _FILE_KEYS and isinstance(value, str) and os.path.exists(value):
        table[keys[-1]] = os.path.abspath(value)
    return keys


def _is_text(place: Sequence[str]) -> bool:
    section = _section_at(place[:-1])
    found = section.model_fields.get(place[-1]) if section else None
    return found is not None and found.annotation in (str, str | None)


def _section_at(place: Sequence[str]) -> type[Section] | None:
    kind: Any = NodeToml
    for key in place:
        if typing.get_origin(kind) is dict:
            kind = typing.get_args(kind)[1]
        elif key in getattr(kind, "model_fields", ()):
            kind = kind.model_fields[key].annotation
        else:
            return None
    return kind if isinstance(kind, type) and issubclass(kind, Section) else None


def _unknown(place: Sequence[str]) -> str:
    *outer, key = place
    section = _section_at(outer)
    siblings = list(section.model_fields) if section else []
    if "password" in key.casefold():
        return "is not a setting. Put wifi_password and broker_password in secrets.toml."
    if key in NodeToml.model_fields:
        return f"is not a setting here. Move {key} to the top, above the first [section]."
    for name in NodeToml.model_fields:
        other = _section_at([name])
        if other and key in other.model_fields:
            return f"is not a setting here. Move {key} under [{name}]."
    stem = key.casefold().rpartition("_")[0]
    for sibling in siblings:
        if sibling.rpartition("_")[0] in (stem or None, key) and _unit(sibling):
            return f"is not a setting. Did you mean {sibling!r}{_unit(sibling)}?"
    return f"is not a setting. {suggest(key, siblings)}"


def _complaint(place: Sequence[str], error: Mapping[str, Any]) -> str:
    kind, limits = error["type"], error.get("ctx", {})
    found = f"is {repr(error['input'])[:60]}"
    if "@" in repr(error["input"]) and place[0] == "uplink":  # it may hold a password
        found = "is not of the right kind"
    if kind == "extra_forbidden":
        return _unknown(place)
    if kind == "missing":
        return "is missing. `wayside init` writes an example."
    if kind == "value_error":
        return str(limits["error"])
    if kind == "greater_than_equal":
        return f"{found}. Write at least {limits['ge']:,.10g}{_unit(place[-1])}."
    if kind == "less_than_equal":
        return f"{found}. Write at most {limits['le']:,.10g}{_unit(place[-1])}."
    if kind in ("int_type", "float_type") and isinstance(error["input"], str):
        return f"{found}. Write {_WANTED[kind]}{_unit(place[-1])}, with no quotes or unit."
    return f"{found}. Write {_WANTED[kind]}." if kind in _WANTED else f"{found}. {error['msg']}."
