import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer


def command(
    source: Annotated[
        str,
        typer.Argument(
            metavar="URL",
            help="mqtts://USER@HOST:PORT, or mqtt:// for plain text. Or a file with a radio's "
            "message on each line, in hexadecimal.",
        ),
    ],
    out: Annotated[
        Path, typer.Option("--output", "-o", metavar="LOG.csv", help="Add to this .csv or .jsonl.")
    ],
    seconds: Annotated[
        float | None,
        typer.Option(min=0, metavar="N", help="Stop then, once none are waiting."),
    ] = None,
    secrets: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Holds broker_password.  [default: secrets.toml]"),
    ] = None,
    ca_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Trust this authority, and not the computer's."),
    ] = None,
    session: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The broker's name for it.  [default: from -o]"),
    ] = None,
) -> None:
    """Add the messages of nodes that report home to a log, which `report` and `status` read.

    The broker keeps what arrives between runs. A message that cannot be read goes to
    LOG.set-aside.txt.

    """
    from wayside.cli import output
    from wayside.errors import WaysideError
    from wayside.logs.exports import check_name
    from wayside.settings.broker import SECRETS_FILE, broker_at, read_secrets
    from wayside.uplink.collecting import Collection, Subscription, collect_file, session_for

    check_name(out)
    if os.path.isfile(source):
        collection = Collection(out, output.note)
        collect_file(Path(source), collection)
    else:
        try:
            broker = broker_at(source)
        except ValueError as why:
            raise WaysideError(f"The URL names no file, and {why}") from None
        if ca_file and not broker.tls:
            raise WaysideError("--ca-file is of no use with mqtt://. Write mqtts://.")
        if secrets and not broker.user:
            raise WaysideError("--secrets needs a user. Write the URL as mqtts://USER@HOST.")
        secrets = secrets or Path(SECRETS_FILE)
        password = read_secrets(secrets).broker_password if broker.user else ""
        subscription = Subscription(broker, password, ca_file, session or session_for(out))
        collection = Collection(out, output.note)
        with suppress(KeyboardInterrupt):  # what was not acknowledged comes again
            subscription.collect(collection, seconds)
    aside = f" {collection.set_aside:,} are in {collection.aside_path}."
    output.note(
        f"{out}: {collection.added:,} new records, from {collection.messages:,} messages."
        + aside * bool(collection.set_aside)
    )
