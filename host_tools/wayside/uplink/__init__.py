"""Nodes that report home: reading their messages, collecting them, and judging their health."""
