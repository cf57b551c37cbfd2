"""The spellings that training merged and a board cannot, as it knows case only in ASCII."""

import json
from collections.abc import Iterable

from wayside.dataset import Attribute
from wayside_node.model import layout
from wayside_node.model.nominal import SPELLINGS

_CAP_PARTS = 8  # the section may take one of them


def sections(attributes: Iterable[Attribute], max_bytes: int | None) -> dict[bytes, bytes]:
    """Its section, or none if there is nothing to say or no room for it."""
    folded = {spelling: key for one in attributes for spelling, key in one.spellings}
    section = json.dumps({"version": 1, "folded": folded}, ensure_ascii=False).encode()
    fits = not max_bytes or len(section) <= max_bytes // _CAP_PARTS
    return {SPELLINGS: section} if folded and fits else {}


def reserve_bytes(attributes: Iterable[Attribute], max_bytes: int | None) -> int:
    """The most that `sections` gives for any of these attributes."""
    size = len(sections(attributes, None).get(SPELLINGS, b""))
    return size and layout.LISTING_BYTES + min(size, (max_bytes or 0) // _CAP_PARTS or size)
