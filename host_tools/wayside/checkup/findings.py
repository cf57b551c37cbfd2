"""What a check of a board found."""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from wayside_node import VERSION

FORMAT = 1
Verdict = Literal["ok", "warning", "fault", "untested"]


@dataclass
class Finding:
    part: str
    verdict: Verdict
    detail: str
    cure: str = ""
    problem: str = ""  # in a word or two, such as "dead" or "stuck"
    measured: dict[str, Any] = field(default_factory=dict)
    settings: dict[tuple[str, ...], Any] = field(default_factory=dict)
    """Values for node.toml, each under its table's names and its key."""


def _toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


@dataclass
class Checkup:
    findings: list[Finding]

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == "fault"]

    def toml(self) -> str:
        """The measured values, as node.toml states them."""
        tables: dict[str, dict[str, Any]] = {}
        for finding in self.findings:
            for (*names, key), value in finding.settings.items():
                table = tables.setdefault(".".join(map(_toml_key, names)), {})
                table[key] = max(value, table.get(key, value))  # two sensors may share a rail
        return "\n\n".join(
            "\n".join([f"[{name}]", *(f"{key} = {json.dumps(n)}" for key, n in table.items())])
            for name, table in tables.items()
        )

    def as_json(self) -> dict[str, Any]:
        findings = [asdict(finding) for finding in self.findings]
        for finding in findings:
            del finding["settings"]
        return {"format": FORMAT, "wayside": VERSION, "findings": findings, "toml": self.toml()}
