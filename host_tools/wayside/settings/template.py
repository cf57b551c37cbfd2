"""The node.toml that `wayside init` writes: one of the examples in models/, with your files."""

import json
import os
import re
from pathlib import Path

from wayside.errors import WaysideError, suggest
from wayside.modelfile import load
from wayside.settings.broker import SECRETS_FILE
from wayside.settings.uplinking import keep_private
from wayside.shipped import shipped
from wayside_node.audio.framing import GEOPHONE
from wayside_node.audio.front_end import TAG, FrontEnd
from wayside_sim.files import write_atomically

DEFAULT = "roadside"


def examples() -> dict[str, Path]:
    return {file.stem: file for file in sorted(shipped("models").glob("*.toml"))}


def _example_for(model: Path | None) -> str:
    """The one whose sensors can feed that model."""
    if model is None:
        return DEFAULT
    loaded = load(model).model
    if TAG not in loaded.sections:
        return "table"
    shakes = any(channel.sensor == GEOPHONE for channel in FrontEnd(loaded).channels)
    return "geophone" if shakes else DEFAULT


def _quoted(path: Path, folder: Path) -> str:
    """A TOML string that leads from `folder` to `path`."""
    try:
        text = Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        text = path.resolve().as_posix()
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def init(
    folder: str | Path,
    model: Path | None = None,
    data: Path | None = None,
    example: str | None = None,
) -> Path:
    """Write a commented `folder`/node.toml that works as it stands, and return its path."""
    folder = Path(folder)
    for named in (model, data):
        if named and not named.exists():
            raise WaysideError(f"{named}: does not exist. Check the path.")
    name, known = example or _example_for(model), examples()
    if name not in known:
        raise WaysideError(f"--example: there is no example {name!r}. {suggest(name, known)}")
    text = known[name].read_text(encoding="utf-8")
    if model:
        text = re.sub(r"(?m)^model = .*", lambda _: f"model = {_quoted(model, folder)}", text)
    if model or data:
        text = re.sub(r"(?m)^data = .*\n", "", text)
    if data:
        text = text.replace("\n[traffic]\n", f"\n[traffic]\ndata = {_quoted(data, folder)}\n")
    path = folder / "node.toml"
    if path.exists():
        raise WaysideError(f"{path}: exists already. Edit it, or name another folder.")
    write_atomically(path, text)
    if "\n[uplink]\n" in text:
        keep_private(folder, SECRETS_FILE)
    return path


def init_example(folder: str | Path, name: str) -> Path:
    """Copy a shipped example to `folder`/node.toml, and return its path."""
    return init(folder, example=name)
