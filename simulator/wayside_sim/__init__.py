"""The world around a node, and the runtimes that run its firmware."""
