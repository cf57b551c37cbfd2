"""When the node is on: the clock and the latch. A node loads only the parts that it has."""
