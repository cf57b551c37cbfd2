"""An audio source that remembers each spell of listening, and repeats it for the same sound.

The firmware's source hears a group of vehicles once. When the same group comes again, at the same
moment of the wake, its charges, rails and vehicles are played back. The
node around it runs as ever.
"""

from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from wayside_node.energy.effort import Effort
from wayside_node.energy.ledger import Ledger
from wayside_node.sensing.source import NOTHING
from wayside_node.vehicle import Vehicle

_MOST_SPELLS = 20_000
_SETTLED_US = 20_000_000  # after a boot, a node that is always listening has its floor
_LONG_AFTER_BOOT_S = 1_000_000  # so that no backdating is cut short


class Stage(Protocol):
    """What the source needs of the board."""

    now_us: int
    stamp_us: int | None

    def idle_until(self, time_us: int) -> None: ...

    def spell_key(self) -> tuple[Hashable, int]:
        """All that decides how a spell goes that begins now, or None; and until when it does."""

    def skip_to_now(self) -> None:
        """The stream was not read for a while, and that is no overrun."""


@dataclass
class Beat:
    """Calls of `sense` that came to the same thing, or one that gave a vehicle."""

    calls: list[tuple[int, str, tuple[Any, ...]]] = field(default_factory=list)
    """Of the board: when, since the spell began, and the method and its arguments."""
    charges: Counter[tuple[str, int, int]] = field(default_factory=Counter)
    """Of the ledger: the last argument's total, by the method and its first two."""
    end_us: int = 0
    state: tuple[int, bool, bool] = (NOTHING, False, True)
    """The outcome, and whether the source is then active, and listening."""
    readings: "array[int] | None" = None
    fields: dict[str, Any] = field(default_factory=dict)
    ago_ms: int = 0


class _Watched:
    """An attribute of `owner`, with the calls of some of its methods also told to `note`."""

    def __init__(self, owner: Any, attribute: str, note: Callable[..., None], *names: str) -> None:
        self._real = lambda: getattr(owner, attribute)
        for name in names:
            setattr(self, name, partial(self._call, name, note))

    def _call(self, name: str, note: Callable[..., None], *arguments: Any) -> Any:
        note(name, *arguments)
        return getattr(self._real(), name)(*arguments)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real(), name)


class ReplayedSource:
    """Stands for the source that `make(board, ledger, warn)` gives, from one boot to the next."""

    def __init__(self, board: Stage, make: Callable[..., Any], always: bool) -> None:
        self._board, self._make, self._always = board, make, always
        self._spells: dict[Hashable, list[Beat]] = {}
        self._real: Any = None
        self._beat = Beat()
        self._began_us = 0
        self._taken: list[Beat] = []

    def boot(self, ledger: Ledger, warn: Callable[[str, str], None]) -> "ReplayedSource":
        """A source that is idle will do again if a wake follows, as it does behind a latch."""
        self._ledger, self.warn = ledger, warn
        self._key: Any = None
        self._playing: list[Beat] = []
        self._until_us = self._board.now_us + _SETTLED_US
        self._checking, self._stale = False, True
        self.active = self.listening = True
        if self._real is None or self._real.active:
            self._renew()
        return self

    def _renew(self) -> None:
        def warn(*said: str) -> None:
            self._note_call("warn", *said)
            self.warn(*said)

        self._stale = False
        self._real = self._make(
            _Watched(self, "_board", self._note_call, "wait", "power", "open_stream"),
            _Watched(self, "_ledger", self._note_charge, "charge_cycles", "charge_time"),
            warn,
        )

    def resume(self, saved: list[int], woke: bool) -> None:
        if woke:
            self._real.resume(saved, woke)
            self._stale, self.active = False, self._real.active

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def _note_call(self, name: str, *arguments: Any) -> None:
        self._beat.calls.append((self._board.now_us - self._began_us, name, arguments))

    def _note_charge(self, name: str, use: int, price: int, times: int = 1) -> None:
        self._beat.charges[name, use, price] += times

    def check(self) -> None:
        if not self.active:
            self._checking = self.active = True

    def stop(self) -> None:
        self._real.stop()
        self._key, self._playing = None, []
        self._checking = self.active = False

    def sense(self, readings: "array[int]", effort: Effort) -> int:
        board = self._board
        if self._stale:
            self._renew()
        between = board.now_us >= self._until_us if self._always else not self._real.active
        if between and not self._playing:
            self._begin()
        beat = self._play(readings) if self._playing else self._hear(readings, effort)
        outcome, self.active, self.listening = beat.state
        self._last = beat
        return outcome

    def fill(self, vehicle: Vehicle, outcome: int) -> None:
        vars(vehicle).update(self._last.fields)
        vehicle.backdate(self._last.ago_ms)
        self._board.stamp_us = self._board.now_us - 1000 * self._last.ago_ms

    def _begin(self) -> None:
        board = self._board
        key, self._until_us = board.spell_key()
        self._key = key and (key, self._checking)
        self._began_us, self._taken = board.now_us, []
        if self._key in self._spells:
            self._key, self._playing = None, self._spells[self._key][::-1]
        elif self._checking:
            self._real.check()
        self._checking = False

    def _hear(self, readings: "array[int]", effort: Effort) -> Beat:
        board, real = self._board, self._real
        self._beat = beat = Beat()
        outcome = real.sense(readings, effort)
        beat.state = outcome, real.active, real.listening
        beat.end_us = board.now_us - self._began_us
        if outcome != NOTHING:
            beat.readings = readings[:]
            vehicle = Vehicle().begin(_LONG_AFTER_BOOT_S, 0, effort.stage)
            blank = dict(vars(vehicle))
            real.fill(vehicle, outcome)
            beat.ago_ms = (_LONG_AFTER_BOOT_S - vehicle.uptime_s) * 1000 - vehicle.ms
            vehicle.uptime_s, vehicle.ms = _LONG_AFTER_BOOT_S, 0
            beat.fields = {k: v for k, v in vars(vehicle).items() if v != blank[k]}
        if self._key:
            self._take(beat)
        return beat

    def _take(self, beat: Beat) -> None:
        board, taken = self._board, self._taken
        if taken and taken[-1].state == beat.state and beat.state[0] == NOTHING:
            taken[-1].calls += beat.calls
            taken[-1].charges.update(beat.charges)
            taken[-1].end_us = beat.end_us
        else:
            taken.append(beat)
        late = board.now_us >= self._until_us
        if late if self._always else not (late or self._real.active):
            if len(self._spells) >= _MOST_SPELLS:
                self._spells.clear()
            self._spells[self._key] = taken
            self._key = None

    def _play(self, readings: "array[int]") -> Beat:
        board, beat = self._board, self._playing.pop()
        charges: Iterator[Any] = iter(beat.charges.items())
        opening = any(name == "open_stream" for _, name, _ in beat.calls)
        for at_us, name, arguments in beat.calls:
            if not opening:  # the work was done while the stream ran, and before it was closed
                self._charge(charges)
            opening &= name != "open_stream"
            board.idle_until(self._began_us + at_us)
            getattr(self if name == "warn" else board, name)(*arguments)
        self._charge(charges)
        board.idle_until(self._began_us + beat.end_us)
        if beat.readings:
            readings[:] = beat.readings
        if self._always and not self._playing:
            self._until_us = board.now_us
            board.skip_to_now()
        return beat

    def _charge(self, charges: Iterator[Any]) -> None:
        for (name, use, price), times in charges:
            getattr(self._ledger, name)(use, price, times)
