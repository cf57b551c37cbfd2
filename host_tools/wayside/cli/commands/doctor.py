from pathlib import Path
from typing import Annotated

import typer

from wayside.cli.options import Port


def command(
    install: Annotated[
        list[str] | None,
        typer.Option(metavar="RUNTIME", help="Fetch `micropython` or `pico`. May be repeated."),
    ] = None,
    uf2: Annotated[
        Path | None, typer.Option(help="Install this MicroPython image for the emulated Pico.")
    ] = None,
    image_source: Annotated[
        str,
        typer.Option(
            help="Where the Pico's image comes from if none is cached: `download`, `debian` "
            "(built from Debian's packages), or `auto` for the first that works."
        ),
    ] = "auto",
    board: Annotated[
        Path | None,
        typer.Option(metavar="NODE.toml", help="Check a wired board against these settings."),
    ] = None,
    port: Port = None,
    wait: Annotated[
        float,
        typer.Option(
            min=0,
            max=300,
            help="Seconds for each thing that it asks you to do, such as clap. 0 asks for none.",
        ),
    ] = 20,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the board's findings as JSON alone.")
    ] = False,
) -> None:
    """Say what is missing on this computer, fetch a runtime, or check a wired board."""
    from wayside.cli import output
    from wayside.doctor import examine
    from wayside.errors import CheckFailed, WaysideError
    from wayside_sim import runtimes

    if as_json and not board:
        raise WaysideError("--json is for a board's findings. Add --board NODE.toml.")
    for runtime in dict.fromkeys([*(install or []), *(["pico"] if uf2 else [])]):
        output.note(f"Installing the runtime {runtime}.")
        runtimes.install(runtime, uf2, image_source, output.note)
    if board:
        return _check_board(board, port, wait, as_json)
    findings = examine()
    output.say_table(("Part", "State", "Detail"), findings, align="<<<")
    broken = [finding.part for finding in findings if finding.state == "broken"]
    if broken:
        raise CheckFailed(f"{', '.join(broken)}: see above.")


def _check_board(node: Path, port: str | None, wait_s: float, as_json: bool) -> None:
    import json

    from wayside import settings
    from wayside.checkup import check_board
    from wayside.cli import output
    from wayside.errors import CheckFailed

    installation = settings.installation(settings.load(node))
    checkup = check_board(installation, port, wait_s=wait_s, ask=output.note)
    if as_json:
        output.say_json(checkup.as_json())
    else:
        rows = []
        for finding in checkup.findings:
            verdict = f"{finding.verdict}: {finding.problem}".removesuffix(": ")
            rows.append((finding.part, verdict, finding.detail))
            rows += [("", "", finding.cure)] * bool(finding.cure)
        output.say_table(("Part", "Verdict", "Detail"), rows, align="<<<")
        if lines := checkup.toml():
            output.say(
                f"\nMeasured on this board. Put each under its heading in {node}:\n\n{lines}"
            )
        output.say(f"\nFor a bug report:\n{json.dumps(checkup.as_json())}")
    if faults := checkup.faults:
        named = ", ".join(f"{finding.part} ({finding.problem})" for finding in faults)
        raise CheckFailed(f"The board has faults: {named}.")
