"""Draws docs/wiring.svg from the node that `wayside init` writes.

python -m tests.support.wiring_picture
"""

from tests.support import ROOT
from wayside import settings
from wayside.settings.template import DEFAULT, examples
from wayside_node.settings import parse_settings
from wayside_sim.files import write_atomically

PICTURE = ROOT / "docs/wiring.svg"
# A Pico's pins 1 to 20 and 40 to 21, as seen from above with the USB socket at the top.
LEFT = "0 1 GND 2 3 4 5 GND 6 7 8 9 GND 10 11 12 13 GND 14 15"
RIGHT = "VBUS VSYS GND 3V3_EN 3V3 VREF 28 GND 27 26 RUN 22 GND 21 20 19 18 GND 17 16"
COLOURS = {
    **{"3V3": "#d11", "GND": "#222", "SDA": "#0a8fa8", "SCL": "#8a6d00"},
    **{"SCK": "#e07800", "WS": "#16882d", "SD": "#6a3fd0"},
}
PITCH, TOP, PARTS_X, BUS_X, PICO_X, PICO_WIDTH = 28, 84, 230, 270, 510, 170
OWN_WIRES = [(net, net) for net in ("SCK", "WS", "SD")]


def text(x, y, words, anchor="start", fill="#222", more=""):
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}" fill="{fill}"{more}>{words}</text>'


def wire(colour, *points):
    path = " ".join(f"{x},{y}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2.5"/>'


def dot(x, y, colour, radius=4.5):
    return f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{colour}"/>'


def box(x, y, width, height, fill):
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="6" fill="{fill}"/>'


def pico(used):
    """`used` holds the numbers of the pins that have a wire."""
    yield box(PICO_X + 60, TOP - 42, 50, 30, "#aaa") + text(PICO_X + 85, TOP - 31, "USB", "middle")
    yield box(PICO_X, TOP - 20, PICO_WIDTH, 19 * PITCH + 40, "#14693a")
    yield text(PICO_X + 85, TOP + 20 * PITCH + 10, "Raspberry Pi Pico, chip side up", "middle")
    for side, names in enumerate((LEFT, RIGHT)):
        for row, name in enumerate(names.split()):
            number, y = 40 - row if side else row + 1, TOP + row * PITCH
            x, inward = PICO_X + side * PICO_WIDTH, -1 if side else 1
            fill, more = ("#fff", ' font-weight="bold"') if number in used else ("#8fbf9f", "")
            label = f"GP{name}" if name.isdigit() else name
            yield text(x + 14 * inward, y, label, "end" if side else "start", fill, more)
            yield dot(x, y, "#d9b44a", 6)
            if number in used:
                yield text(x - 9 * inward, y - 10, f"pin {number}", "start" if side else "end")


def part(y, lines, pins, taps):
    """Each of `pins` is a label and its net. Their heights are added to `taps`."""
    yield box(20, y - 14, PARTS_X - 20, len(pins) * PITCH, "#e3e9f2")
    for at, line in enumerate(lines):
        yield text(30, y + 4 + 18 * at, line, more=' font-weight="bold"' * (at == 0))
    for row, (label, net) in enumerate(pins):
        yield text(PARTS_X - 8, y + row * PITCH, label, "end")
        taps[net].append((PARTS_X, y + row * PITCH))


def battery(pack):
    x, plus_y, minus_y = PICO_X + PICO_WIDTH, TOP + PITCH, TOP + 2 * PITCH
    yield wire("#d11", (x, plus_y), (x + 200, plus_y), (x + 200, plus_y + 70))
    yield wire("#222", (x, minus_y), (x + 110, minus_y), (x + 110, plus_y + 70))
    yield box(x + 90, plus_y - 9, 56, 18, "#222") + box(x + 96, plus_y - 9, 8, 18, "#ccc")
    yield text(x + 125, plus_y - 42, "Schottky diode,", "middle")
    yield text(x + 125, plus_y - 24, "band towards the Pico", "middle")
    yield box(x + 85, plus_y + 70, 140, 80, "#e3e9f2")
    yield text(x + 110, plus_y + 84, "&#8722;", "middle") + text(
        x + 200, plus_y + 84, "+", "middle"
    )
    yield text(x + 155, plus_y + 108, "Battery holder", "middle", more=' font-weight="bold"')
    yield text(x + 155, plus_y + 128, pack, "middle")


def picture():
    installed = settings.installation(settings.load(examples()[DEFAULT]))
    node = parse_settings(installed.settings)
    gpio = {"SDA": node.sda_pin, "SCL": node.scl_pin, "SCK": node.audio.sck_pin}
    gpio |= {"WS": node.audio.ws_pin, "SD": node.audio.microphone_pin, "GND": "GND"}
    rows = {net: LEFT.split().index(str(pin)) for net, pin in gpio.items()}
    taps = {net: [(PICO_X, TOP + row * PITCH)] for net, row in rows.items()}
    taps["3V3"] = [(PICO_X + PICO_WIDTH + 62, TOP + 21 * PITCH)]
    # The parts' pins lie between the Pico's rows, so that no two wires run into each other.
    y, power = TOP - PITCH // 2, [("VDD", "3V3"), ("GND", "GND")]
    clock = [("VCC", "3V3"), ("GND", "GND"), ("SDA", "SDA"), ("SCL", "SCL")]
    drawn = [*part(y, ["Clock", node.rtc.upper()], clock, taps)]
    for row, name, side, net in ((5, "First", "left", "GND"), (12, "Second", "right", "3V3")):
        lines = [f"{name} microphone", f"on the {side},", "as you face the road"]
        drawn += part(
            y + row * PITCH + PITCH * (row > 5), lines, [*power, ("L/R", net), *OWN_WIRES], taps
        )
    for column, (net, colour) in enumerate(COLOURS.items()):
        x, heights = BUS_X + column * PITCH, [y for _, y in taps[net]]
        drawn.append(wire(colour, (x, min(heights)), (x, max(heights))))
        drawn += [wire(colour, tap, (x, tap[1])) for tap in taps[net]]
        drawn += [dot(x, y, colour) for y in heights if min(heights) < y < max(heights)]
    rail_y = TOP + RIGHT.split().index("3V3") * PITCH
    corner = taps["3V3"][0]
    drawn.append(wire(COLOURS["3V3"], corner, (corner[0], rail_y), (PICO_X + PICO_WIDTH, rail_y)))
    drawn += battery(f"{installed.power.pack.series} cells in series")
    drawn += pico({row + 1 for row in rows.values()} | {36, 38, 39})
    drawn.append(text(770, 330, "Wires join only at a dot."))
    head = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 30 940 660" font-family="sans-serif" '
        'font-size="13">\n<rect width="940" height="690" fill="#fff"/>'
    )
    return "\n".join([head, *drawn, "</svg>\n"])


if __name__ == "__main__":
    write_atomically(PICTURE, picture())
