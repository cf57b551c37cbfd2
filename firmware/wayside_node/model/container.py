"""The model file's envelope: a directory of sections, each checked against its CRC."""

from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

AGAIN = "Copy the file again, or train the model again."


class ModelError(WaysideError):
    """The model file cannot be used."""


class Container:
    """Checks the whole of `stream`, and keeps it to read sections on demand."""

    file_bytes: int
    crc: int

    def __init__(self, stream: "Any", name: str) -> None:
        from wayside_node.model.reading import read_sections

        self.stream = stream
        self.name = name
        self.sections: "dict[bytes, tuple[int, int, int]]" = {}  # offset, bytes, flags
        read_sections(self)

    def damaged(self, place: str) -> ModelError:
        return ModelError(f"{self.name}: damaged in {place}. {AGAIN}")

    def at(self, offset: int) -> "Any":
        """The stream, there. If it was set to None to spare its buffer, `name` is opened anew."""
        self.stream = self.stream or open(self.name, "rb")
        self.stream.seek(offset)
        return self.stream

    def section(self, tag: bytes) -> "bytes | None":
        """A section's bytes, or None if the file has no such section."""
        if tag not in self.sections:
            return None
        offset, size, _ = self.sections[tag]
        return self.at(offset).read(size)

    def needed(self, tag: bytes, size: int = -1) -> bytes:
        """A section that must be there, and be of `size` bytes if that is given."""
        data = self.section(tag)
        if data is None or 0 <= size != len(data):
            raise self.damaged("section " + tag.decode())
        return data

    def names(self, tag: bytes, count: int) -> "list[str]":
        """A section that holds `count` texts, each after its length."""
        data = self.needed(tag)
        names = []
        at = 0
        try:
            while at + 2 <= len(data):
                size = data[at] | data[at + 1] << 8
                at += 2 + size
                names.append(str(data[at - size : at], "utf-8"))
        except UnicodeError:
            at = -1
        if at != len(data) or len(names) != count:
            raise self.damaged("section " + tag.decode())
        return names
