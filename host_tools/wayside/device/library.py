"""The stand-alone classifier, `wayside_node.predict`, as the files that a board needs."""

from pathlib import Path

from wayside.device.build import ARCHITECTURES, compile_module, firmware_sources
from wayside.errors import WaysideError, suggest
from wayside.modelfile import Classifier
from wayside.saving import write_folder
from wayside_sim.files import write_atomically

DEFAULT_ARCH = "armv6m"
_ALWAYS = (
    *("compat", "errors", "predict", "model/__init__", "model/layout", "model/nominal"),
    *("engine/kernels", "engine/plain", "engine/pool", "engine/schedulers"),
    *("engine/selftest", "engine/workspace"),
)
_THUMB = ("engine/thumb", "engine/keys_thumb", "engine/predict_thumb", "engine/steps_thumb")
_VIPER = ("engine/viper",)
_KERNELS = _THUMB + _VIPER


def library_sources() -> list[str]:
    """Its modules for any processor, by their paths from the folder that holds the package."""
    return sorted(f"wayside_node/{name}.py" for name in _ALWAYS + _KERNELS)


def library_files(arch: str = DEFAULT_ARCH) -> dict[str, bytes]:
    """Its .mpy files, with the fastest kernels for `arch`. With "any" they run everywhere."""
    known = ["any", *filter(None, ARCHITECTURES)]
    if arch not in known:
        raise WaysideError(f"--arch {arch}: there is no such processor. {suggest(arch, known)}")
    if arch.startswith("armv7"):
        arch = DEFAULT_ARCH
    kernels = {DEFAULT_ARCH: _THUMB, "any": ()}.get(arch, _VIPER)
    sources = firmware_sources()
    return {
        f"wayside_node/{name}.mpy": compile_module(
            sources[f"wayside_node/{name}.py"],
            f"wayside_node/{name}.py",
            None if arch == "any" else arch,
        )
        for name in (*_ALWAYS, *kernels)
    }


def export(
    classifier: Classifier,
    folder: str | Path,
    name: str = "model.wsm",
    arch: str = DEFAULT_ARCH,
    force: bool = False,
) -> dict[str, bytes]:
    """Write the library, and the model as `name`, into `folder`. Returns what was written."""
    library = library_files(arch)
    if Path(folder, "wayside_node", "__init__.py").exists():
        raise WaysideError(f"{folder}: holds Wayside's own source. Name another folder with -o.")
    write_folder(folder, {name: classifier.blob}, "export", force)
    for path, content in library.items():
        write_atomically(Path(folder, path), content)
    for kernels in _KERNELS:  # an earlier export's, for another processor
        if (path := f"wayside_node/{kernels}.mpy") not in library:
            Path(folder, path).unlink(missing_ok=True)
    return library | {name: classifier.blob}
