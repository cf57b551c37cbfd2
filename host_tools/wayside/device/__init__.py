"""Boards on a serial port, real or emulated: flashing them, watching them, fetching their logs."""
