"""Restarting a board that is left at its prompt. Only such a board loads this."""

import machine


def restart_after(delay_ms: int) -> None:
    """A soft reset, which every tool makes, calls it off."""
    try:
        timer = machine.Timer(-1)
    except ValueError:  # a port with hardware timers only
        timer = machine.Timer(0)
    timer.init(period=delay_ms, callback=lambda _: machine.reset())
