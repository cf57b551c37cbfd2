"""What runs on the board. Stock MicroPython 1.25 or later, and CPython for the simulator."""

VERSION = "0.2.0"
