"""Host tools: read data, train, flash, monitor and report."""

import sys

from wayside.moved import OldModules
from wayside_node import VERSION as __version__

__all__ = ["__version__"]

sys.meta_path.append(OldModules())
