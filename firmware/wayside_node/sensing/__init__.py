"""Reading table sensors, and stopping once the answer is settled."""
