"""From microphone and geophone samples to a vehicle's readings, in integers.

What runs for each block or attribute keeps its locals and stack within eleven words, which is why
some methods are short and some loops use `while`. MicroPython takes a larger frame from the heap,
and finding room there can cost 200,000 cycles a call.
"""
