"""The board adapters: the only part of the firmware that imports `machine`."""
