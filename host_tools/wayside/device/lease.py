"""Scripts that make a stopped board reset itself once the host has gone.

The host may be killed or unplugged at any moment, so only the board can be relied on. Its timer
counts ticks, and the host clears the count. While a script runs the host cannot, so it sends line
ends, which the timer reads. A `u` before a module's name keeps a file from standing in for it.
"""

# Sent with the Ctrl-C that stops the node, so it must fit a UART's buffer of 256 bytes.
ALARM = b"""import umachine as _m
try:_alarm=_m.Timer(-1)
except ValueError:_alarm=_m.Timer(0)
_alarm.init(period=40000,callback=lambda _:_m.reset())
"""

LEASE = b"""_lease = [0, False]
def _tick(_):
 import sys, uselect
 _lease[0] += 1
 if _lease[1] and _lease[0] > 1:
  typed = uselect.poll()
  typed.register(sys.stdin, uselect.POLLIN)
  while typed.poll(0):
   sys.stdin.buffer.read(1)
   _lease[0] = 0
 if _lease[0] > 7:
  _m.reset()
_alarm.init(period=5000, callback=_tick)
"""

RENEWAL = b"_lease[:] = 0, False\n"
RENEW_EVERY_S = 0.1  # an emulated board's clock may run many times faster than ours


def leased(script: str) -> bytes:
    return b"_lease[:] = 0, True\n" + script.encode() + b"\n" + RENEWAL
