"""Lines in and out of a board's console."""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.board import Board

MAX_COMMAND_BYTES = const(16_000)
# Reading stops here for a while, so that a flood of input cannot keep the node from its work.
_BYTES_AT_ONCE = const(256)


class Port:
    def __init__(self, board: "Board") -> None:
        self.dropped_lines = 0
        self._board = board
        self._line = bytearray()
        self._too_long = False

    def send(self, kind: str, fields: "Any", asked: bool = False) -> bool:
        """False if nobody is there, or the line was dropped."""
        if not self._board.listened_to():
            return False
        from wayside_node.console.encoding import encode  # a node on its battery never needs it

        sent = self._board.write(encode(kind, fields), asked)
        if not sent:
            self.dropped_lines += 1
        return sent

    def reply(self, kind: str, fields: "Any") -> bool:
        self._board.feed()  # one command may have a long answer
        return self.send(kind, fields, True)

    def refuse(self, text: str) -> None:
        self.reply("error", (("code", "command"), ("text", text)))

    def command(self) -> "list[str] | None":
        """The words of the next whole line, if there is one."""
        for _ in range(_BYTES_AT_ONCE):
            byte = self._board.read_byte()
            if byte < 0:
                break
            if byte in (10, 13):
                words = self._end_line()
                if words:
                    return words
            elif len(self._line) >= MAX_COMMAND_BYTES:
                self._too_long = True
                self._line = bytearray()
            elif byte in (8, 127):
                self._line = self._line[:-1]
            elif byte >= 32 or byte == 9:
                self._line.append(byte if byte < 127 else 63)  # no command needs more than ASCII
        return None

    def _end_line(self) -> "list[str]":
        line = self._line
        self._line = bytearray()
        if self._too_long:
            self._too_long = False
            self.refuse(f"A command may have {MAX_COMMAND_BYTES} bytes at most.")
            return []
        return str(line, "ascii").split()
