"""Switching the board off between convoys. Only a node with a power latch loads this."""
