"""The serial console: its lines, their only decoder, and the commands."""
