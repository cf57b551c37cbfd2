"""Where released modules and names have gone. Importing an old name gives the new one.

These are forwarded on first use, because a plain re-export would make two folders import each
other.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MODULES = {
    "wayside.acquire.margin": "wayside.learn.margin",
    "wayside.audio.capture": "wayside.recording.capture",
    "wayside.audio.collection": "wayside.recording.collection",
    "wayside.audio.keys": "wayside.recording.keys",
    "wayside.audio.labels": "wayside.recording.labels",
    "wayside.audio.recorder": "wayside.recording.recorder",
    "wayside.device.dating": "wayside.logs.dating",
    "wayside.device.doctor": "wayside.doctor",
    "wayside.device.exports": "wayside.logs.exports",
    "wayside.device.road": "wayside.planning.road",
    "wayside.device.view": "wayside.cli.view",
}


class OldModules:
    """A finder and loader for `sys.meta_path`, as importlib documents them."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MODULES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MODULES[module.__name__])


def forward(module: str, **homes: str) -> None:
    """Have `module` go on offering each name, from the module that now has it."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    vars(sys.modules[module])["__getattr__"] = find
