"""Which adapter suits a board. The host asks this too, before it flashes."""

# Other boards with these chips put other things on the pins that the adapters use.
_KINDS = {
    "RaspberryPiPicowithRP2040": "pico",
    "RaspberryPiPicoWwithRP2040": "pico_w",
    "RaspberryPiPico2withRP2350": "pico2",
    "RaspberryPiPico2WwithRP2350": "pico2_w",
}


def kind_of(machine: str) -> str:
    """The `board` setting for a `sys.implementation._machine`."""
    return _KINDS.get(machine.replace(" ", "").replace("-RISCV", ""), "portable")
