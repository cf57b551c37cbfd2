"""The totals of a quarter of an hour, and their packing. docs/log-format.md gives the bits."""

from wayside_node.compat import const
from wayside_node.store.bits import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.vehicle import Vehicle

QUARTER_S = const(900)
HOUR_S = const(3600)
# Background, unsure and counted come before the classes in a direction's counts.
OTHER_COUNTS = const(3)
# Bin k holds 5k + 1 to 5k + 5 km/h, so that the share over 30, 40 or 50 is exact.
SPEED_BIN_KMH = const(5)
SPEED_BINS = const(51)
PAIR_S = const(10)  # two vehicles that pass within this time are a pair
FOLLOWING_S = const(4)  # a vehicle that is further behind the last is in free flow
# The bits of `doubts`.
ONE_MICROPHONE = const(1)
GEOMETRY = const(2)

# Of a block's classes, start, earlier vehicles and supply; then of the mJ and seconds, if known.
HEAD_ORDERS = (2, 23, 17, 12)
ENERGY_ORDERS = (25, 23)


class Quarter:
    """It is shorter at a boot, and longer if nothing happened for hours or nothing was written."""

    def __init__(self, class_count: int, start_s: int, ends_s: int, stage: int) -> None:
        self.start_s = start_s
        self.ends_s = ends_s
        self.stage = stage  # the lowest effort that was made in it
        self.doubts = 0
        self.heard_ms = 0
        self.busy_ms = 0  # the part of that in which a new vehicle would have been missed
        self.counts = [[0] * (OTHER_COUNTS + class_count) for _ in range(3)]  # by direction
        # A histogram for each direction's followers, and then one for its free flow.
        self.speeds: list[dict[int, int]] = [{} for _ in range(6)]
        self.one_in = 1  # how many speeds each one in the histograms stands for
        self.pairs = 0
        # The supply's mV, the mJ spent and the battery's seconds, if an hour ends with it.
        self.battery: list[int] = []

    def count(self, vehicle: "Vehicle") -> None:
        place = vehicle.result - 1 if vehicle.result else OTHER_COUNTS + vehicle.label
        self.counts[vehicle.direction if place else 0][place] += 1
        if vehicle.speed_kmh and place:
            speeds = self.speeds[2 * vehicle.direction + vehicle.free_flow]
            speed_bin = (vehicle.speed_kmh - 1) // SPEED_BIN_KMH
            speeds[speed_bin] = speeds.get(speed_bin, 0) + 1

    def vehicles(self) -> int:
        """Background is none."""
        return sum(map(sum, self.counts)) - self.counts[0][0]


class Block:
    """Quarters that follow one another, packed. Its fields say where the next one starts."""

    def __init__(self, class_count: int, start_s: int, earlier: int, battery: "list[int]") -> None:
        self.class_count = class_count
        self.start_s = start_s
        self.earlier = earlier  # the run's vehicles so far, which tell a reader how many are gone
        self.battery = battery
        head = Writer()
        for order, value in zip(HEAD_ORDERS, [class_count, start_s, earlier] + battery):
            head.number(max(value, 0), order)
        if head.flag(any(battery[1:])):
            for order, value in zip(ENERGY_ORDERS, battery[1:]):
                head.number(max(value, 0), order)
        self.data = bytes(head.data)
        self.empty = True

    def following(self) -> "Block":
        return Block(self.class_count, self.start_s, self.earlier, self.battery)

    def add(self, quarter: Quarter, ends_s: int) -> None:
        """`ends_s` comes before the quarter's own end while it is open."""
        bits = Writer()
        _pack_time(bits, quarter, ends_s - quarter.start_s)
        if bits.flag(len(quarter.battery)):
            battery = [max(value, 0) for value in quarter.battery]
            bits.signed(battery[0] - self.battery[0], 2)
            bits.signed(battery[1] - self.battery[1], 14)
            bits.signed(battery[2] - self.battery[2] - HOUR_S, 0)
            self.battery = battery
        if bits.flag(any(map(any, quarter.counts))):
            _pack_traffic(bits, quarter)
        self.data += bits.data
        self.start_s = ends_s
        self.earlier += quarter.vehicles()
        self.empty = False


def _pack_time(bits: Writer, quarter: Quarter, length_s: int) -> None:
    # Rounded up or down by turns, so that stretches of one length add up to the truth.
    round_ms = quarter.start_s // QUARTER_S * 618 % 1000
    heard_s = min(max(quarter.heard_ms + round_ms, 0) // 1000, length_s)
    if bits.flag(length_s != QUARTER_S):
        bits.number(length_s, 9)
    if bits.flag(heard_s != length_s):
        bits.number(heard_s, 6)
    bits.number(min((quarter.busy_ms + round_ms) // 1000, heard_s))
    bits.number(quarter.stage)
    bits.number(quarter.doubts)


def _pack_traffic(bits: Writer, quarter: Quarter) -> None:
    bits.number(quarter.pairs)
    bits.number(quarter.one_in - 1)
    for direction, counts in enumerate(quarter.counts):
        if not bits.flag(any(counts)):
            continue
        for count in counts:
            bits.number(count)
        for speeds in quarter.speeds[2 * direction : 2 * direction + 2]:
            if bits.flag(len(speeds)):
                first, last = min(speeds), max(speeds)
                bits.number(first, 4)
                bits.number(last - first)
                for speed_bin in range(first, last + 1):
                    bits.number(speeds.get(speed_bin, 0))
