from typing import Any

from wayside.cli import options as o

_SHOWN = 8


def _bins(attribute: dict[str, Any]) -> str:
    items = attribute.get("values") or [f"{edge:g}" for edge in attribute.get("edges", ())]
    return ", ".join(items[:_SHOWN] + ["..."] * (len(items) > _SHOWN))


def command(model: o.Model, as_json: o.AsJson = False) -> None:
    """Show a model's classes, attributes and bins, and the flash and RAM that it needs."""
    from wayside.cli import output
    from wayside.modelfile import load
    from wayside.modelfile.summary import summary

    found = summary(load(model))
    if as_json:
        output.say_json(found)
        return
    training = found["training"]
    where = "rows are read from flash" if found["paged"] else "every table is in RAM, if it fits"
    output.say_table(
        ("Model", f"{model} (format {found['format']}, hash {found['hash']})"),
        (
            ("Trained", f"{training.get('method', '?')}, on {training.get('data', '?')}"),
            ("Classes", ", ".join(found["classes"])),
            (
                "Tables",
                f"naive Bayes and {len(found['spodes'])} SPODEs, {found['entry_bits']}-bit",
            ),
            ("Flash", f"{found['flash_bytes']:,} bytes, for a file of {found['model_bytes']:,}"),
            ("RAM", f"{found['ram_bytes']:,} bytes with a pool of 16; {where}"),
            (
                "Energy",
                f"{found['nb_uj']:.1f} uJ for naive Bayes, {found['step_uj']:.1f} uJ a SPODE",
            ),
            ("", "(emulated Pico cycles, at an assumed 100 mW)"),
        ),
        align="<<",
    )
    output.say()
    if found["curve"]:
        output.say(f"What more would buy, for each vehicle, on {found['held_out']}:")
        output.say_table(
            ("SPODE steps", "Allowance, uJ", "Accuracy"),
            (
                (f"{p['steps']:.3g}", f"{p['allowance_uj']:.1f}", f"{p['accuracy']:.1%}")
                for p in found["curve"]
            ),
            align=">",
        )
        output.say()
    if "demonstration" in training:
        output.note(str(training["demonstration"]))
    turn = {name: number for number, name in enumerate(found["spodes"], 1)}
    output.say_table(
        ("Attribute", "SPODE", "Bins", "Edges or values"),
        ((a["name"], turn.get(a["name"], "-"), a["bins"], _bins(a)) for a in found["attributes"]),
        align="<>><",
    )
