import json
import sys
from typing import Annotated

import typer

from wayside.cli.options import Port


def command(
    port: Port = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each event as a line of JSON.")
    ] = False,
    plain: Annotated[
        bool, typer.Option("--plain", help="Print lines of text, as when piped.")
    ] = False,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    vehicles: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    send: Annotated[
        list[str] | None,
        typer.Option(metavar="COMMAND", help="Send a console command. May be repeated."),
    ] = None,
) -> None:
    """Watch a node: its vehicles, battery and energy. Ctrl-C ends it."""
    from contextlib import ExitStack, closing, suppress

    from rich.live import Live

    from wayside.cli.view import Dashboard, describe
    from wayside.device.watch import watch

    live = sys.stdout.isatty() and not (as_json or plain)
    dashboard = Dashboard()
    seen = 0
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        lines = stack.enter_context(closing(watch(port, seconds, send or (), 1 if live else None)))
        screen = None
        for line in lines:
            if live:
                dashboard.take(line)
                screen = screen or stack.enter_context(Live(dashboard, auto_refresh=False))
                screen.refresh()
            else:
                text = json.dumps({"kind": line.kind} | line.fields) if as_json else describe(line)
                print(text, flush=True)
            seen += line.kind == "vehicle"
            if seen == vehicles:
                break
