"""True times from a real-time clock. Only a node that has one loads this."""
