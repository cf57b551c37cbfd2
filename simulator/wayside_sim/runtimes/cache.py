"""The folder, outside any checkout, where runtimes are kept, and the tools that fill it."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from wayside_node.errors import WaysideError


class MissingRuntime(WaysideError):
    """A runtime is not installed. The message has the command that gets it."""

    def __init__(self, runtime: str, what: str) -> None:
        super().__init__(
            f"{what} is not installed. Get it with: wayside doctor --install {runtime}"
        )


def cache_folder() -> Path:
    """`WAYSIDE_CACHE`, or else this user's cache folder."""
    from platformdirs import user_cache_path

    chosen = os.environ.get("WAYSIDE_CACHE")
    return Path(chosen).resolve() if chosen else user_cache_path("wayside", appauthor=False)


@contextmanager
def locked(name: str) -> Iterator[Path]:
    """Yields the cache's entry `name`, once no other process is making it."""
    from filelock import FileLock

    cache_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / f"{name}.lock"):
        yield cache_folder() / name


@contextmanager
def claimed(flash: Path) -> Iterator[None]:
    """Holds an emulator's flash file against a second emulator."""
    from filelock import FileLock, Timeout

    name = hashlib.sha256(os.fsencode(flash.resolve())).hexdigest()[:16]
    try:
        held = FileLock(Path(tempfile.gettempdir(), f"wayside-{name}.lock")).acquire(timeout=0)
    except Timeout:
        raise WaysideError(f"{flash}: another emulator is using it. Name another file.") from None
    with held:
        yield


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """Yields an empty folder that becomes `target` only if the block finishes."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix="draft-") as parent:
        draft = Path(parent, target.name)
        draft.mkdir()
        yield draft
        shutil.rmtree(target, ignore_errors=True)
        draft.rename(target)


def run_tool(
    command: Sequence[str | Path], folder: Path, environment: Mapping[str, str] | None = None
) -> str:
    """Run an installer or compiler in `folder`. Returns its output, or raises with its end."""
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        ending = "\n".join((done.stdout + done.stderr).strip().splitlines()[-15:])
        raise WaysideError(f"`{' '.join(map(str, command))}` failed:\n{ending}")
    return done.stdout


def conda_program(name: str, program: str) -> Path | None:
    """Where `program` is in the cache's entry `name`, if that is wholly installed."""
    prefix = cache_folder() / name
    found = shutil.which(program, path=os.pathsep.join([str(prefix / "bin"), str(prefix)]))
    return Path(found) if found and (prefix / "complete").exists() else None


def install_from_conda(name: str, spec: str) -> None:
    """Install a package of conda-forge as the cache's entry `name`."""
    import asyncio

    import rattler

    async def install(prefix: Path) -> None:
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=virtual)
        await rattler.install(records, prefix, show_progress=False)

    with locked(name) as prefix:
        # A conda prefix cannot be moved, so a mark says that it is whole.
        if (prefix / "complete").exists():
            return
        shutil.rmtree(prefix, ignore_errors=True)
        try:
            asyncio.run(install(prefix))
        except Exception as error:  # rattler's errors have no common base
            raise WaysideError(
                f"{spec} could not be installed from conda-forge: {str(error).strip()}\n"
                "Check the network, or install it yourself and put it on the PATH."
            ) from None
        (prefix / "complete").touch()
