"""The classifier in a program of your own, beside asyncio. It runs on a board or on CPython.

wayside export models/busy-road.wsm -o root
cp examples/own_program/main.py root
"""

import asyncio

from wayside_node.predict import Predictor

# Stand-ins for what your sensors measure, in the units of models/busy-road.csv.
CONVOY = (
    [57, 61, 60, 48, 52, 43, None, None],
    [44, 47, 52, 45, 40, 38, 35, 30],
    [66, 70, 64, 50, 63, 58, 52, 41],
)
SLICE_US = 2000

predictor = Predictor("busy-road.wsm", capacity=len(CONVOY))


async def classify() -> None:
    print("alone:", predictor.predict(CONVOY[0], within_us=SLICE_US))

    # Together, the rows in most doubt get most of the steps. Other tasks run between slices.
    pool = predictor.pool
    slots = [pool.admit(predictor.readings(values)) for values in CONVOY]
    while pool.refine(within_us=SLICE_US):
        await asyncio.sleep(0)
    for slot in slots:
        print("together:", predictor.classes[pool.label(slot)], "after", pool.spodes(slot))
    pool.clear()


async def other_work() -> None:
    for tick in range(3):
        print("tick", tick)
        await asyncio.sleep(0)


async def main() -> None:
    await asyncio.gather(classify(), other_work())


asyncio.run(main())
