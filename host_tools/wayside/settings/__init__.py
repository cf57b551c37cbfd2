"""node.toml: reading it, and turning it into what a board, real or simulated, is given."""

from wayside.settings.installation import Installation, installation
from wayside.settings.reader import Deployment, load
from wayside.settings.template import init, init_example

__all__ = ["Deployment", "Installation", "init", "init_example", "installation", "load"]
