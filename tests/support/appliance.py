"""The installed firmware on an emulated Pico."""

from tests.support.nodes import lines_in, logged_in, small_model
from tests.support.runtimes import require
from wayside.device.heap import node_files
from wayside_sim.runtimes import Pico

TRIGGER, LED = 16, 25
ONE_INPUT = {"n0": {"pin": 26, "gain": 0.001, "offset": -2}}
# A sensor file that gives every attribute of the small model a value.
CONSTANT_SENSOR = """
def read_sensor(sensor):
    return {"n0": 0.5, "n1": -1, "n2": 0.25, "n3": 2, "k0": "low", "k1": "mid", "k2": "high"}
"""


class Appliance(Pico):
    """Use it in a `with`. `text` is all that it has printed."""

    def __init__(self, user=CONSTANT_SENSOR, model=None, files=None, **settings):
        require("pico")
        laid = node_files(small_model()[0].blob if model is None else model, settings)
        if user:
            laid["wayside_user.py"] = user.encode()
        super().__init__(laid | (files or {}))
        self.text = ""
        self._plugged = True

    def wait(self, ms, until=None):
        self.text += self.run(ms, until, timeout_s=300)
        if until:
            self.text += self.run(500, "\n")
        return self

    def boot(self):
        return self.wait(20_000, "W1 ").wait(700)

    def on_battery(self, volts=3.0):
        """A node that has seen USB restarts as it is about to sleep. That is waited for.

        Call this in place of `boot` to start on the battery, which is quicker.
        """
        self.set_vsys(volts)
        self.set_usb("unplugged")
        before, plugged, self._plugged = self.status(), self._plugged, False
        self.wait(100)
        if plugged and (self.status().resets > before.resets or not before.time_ms):
            for _ in range(16):  # until it sleeps, or for four seconds if it never does
                awake_ms = self.status().awake_ms
                if self.wait(250).status().awake_ms - awake_ms < 200:
                    break
        return self

    def on_usb(self):
        self._plugged = True
        self.set_usb("open")
        return self.wait(1500)

    def vehicles(self, count, every_ms=1000):
        start_ms = self.status().time_ms
        for at in range(count):
            self.set_pin(TRIGGER, True, start_ms + at * every_ms + 1)
            self.set_pin(TRIGGER, False, start_ms + at * every_ms + 50)
        return self.wait(count * every_ms)

    def ask(self, command, kind="ok"):
        count = len(self.lines(kind))
        self.write(command + "\n")
        self.wait(30_000, f"W1 {kind} ")
        assert len(self.lines(kind)) > count, self.text[-600:]
        return self.lines(kind)[-1]

    def lines(self, kind):
        return lines_in(self.text, kind)

    def logged(self, kind):
        files = self.files().items()
        return logged_in({n[13:]: c for n, c in files if n.startswith("wayside_data/")}, kind)

    def rises_ms(self, pin):
        return [each.time_ms for each in self.pin_changes() if each.pin == pin and each.high]

    def is_high(self, pin):
        return [False, *(each.high for each in self.pin_changes() if each.pin == pin)][-1]
