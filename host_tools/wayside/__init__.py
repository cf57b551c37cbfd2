"""Host tools: read data, train, flash, monitor and report."""

from wayside_node import VERSION as __version__

__all__ = ["__version__"]
