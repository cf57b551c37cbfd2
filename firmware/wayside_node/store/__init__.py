"""What the node keeps in flash: the log and the saved state, with their only decoders."""
