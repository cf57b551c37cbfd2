"""The released home of `Options`."""

from wayside_node.settings import Options as Options
