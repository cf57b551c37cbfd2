"""Where the board profiles and ready models are, in a wheel or in a checkout."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """The folder `boards` or `models` of this installation."""
    package = Path(__file__).resolve().parent
    in_wheel = package / "shipped" / folder
    return in_wheel if in_wheel.is_dir() else package.parents[1] / folder


def model_path(name: Path) -> Path:
    """That file, or else the ready model of that name."""
    ready = shipped("models") / f"{name}.wsm"
    return ready if not name.is_file() and ready.is_file() else name
