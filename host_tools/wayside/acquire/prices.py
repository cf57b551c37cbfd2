"""What reads cost, for the policies: each attribute's own price, and its sensor's, paid once."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Self

import numpy as np

from wayside.acquire.cover import Array
from wayside.dataset import Ints
from wayside.errors import WaysideError
from wayside_node.sensing.costs import Costs


class Prices:
    """`sensors` has, for each shared sensor, the price of waking it and its attributes.

    Arguments named `read` are states by attributes, true where the attribute has been read.
    """

    def __init__(
        self, own: Sequence[Any], sensors: Sequence[tuple[Any, Sequence[int]]] = ()
    ) -> None:
        shared = [attribute for _, members in sensors for attribute in members]
        if not all(0 <= price < np.inf for price in (*own, *(wake for wake, _ in sensors))):
            raise WaysideError("Every cost must be a number, and not negative.")
        if len(set(shared) & set(range(len(own)))) != len(shared):
            raise WaysideError("A sensor must list attributes by index, and share none of them.")
        self.own = np.array(own)
        self.sensors = [(wake, list(members)) for wake, members in sensors]

    @classmethod
    def of(cls, costs: Costs) -> Self:
        """A node's costs, in microjoules."""
        owner = np.array(costs.sensor_of)
        sensors = [
            (sensor.price_uj, np.flatnonzero(owner == i).tolist())
            for i, sensor in enumerate(costs.sensors)
        ]
        return cls(costs.read_uj, sensors)

    def converted(self, exact: bool) -> Self:
        """The same prices as fractions, or as floats."""
        kind = Fraction if exact else float
        sensors = [(kind(wake), members) for wake, members in self.sensors]
        return type(self)([kind(price) for price in self.own.tolist()], sensors)

    def total(self, read: Array) -> Array:
        total = read @ self.own
        for wake, members in self.sensors:
            total = total + np.where(read[:, members].any(axis=1), wake, 0)
        return total

    def marginal(self, read: Array) -> Array:
        """What each attribute would cost next."""
        prices = np.tile(self.own, (len(read), 1))
        for wake, members in self.sensors:
            prices[:, members] += np.where(read[:, members].any(axis=1), 0, wake)[:, None]
        return prices

    def allowed(self, read: Array) -> Array:
        """What may be read next. As on a node, a sensor is finished before another is woken."""
        unfinished = np.zeros_like(read)
        for _, members in self.sensors:
            awake = read[:, members].any(axis=1, keepdims=True)
            unfinished[:, members] = ~read[:, members] & awake
        return np.where(unfinished.any(axis=1, keepdims=True), unfinished, ~read)

    def cheapest_first(self) -> list[int]:
        prices = self.marginal(np.zeros((1, len(self.own)), bool))[0]
        return np.argsort(prices, kind="stable").tolist()

    def best(self, read: Array, gains: Array, own: Array) -> tuple[Ints, Array]:
        """The allowed attribute whose price for its gain is least, and that ratio.

        A wake-up is spread over the gains of all that the sensor offers. Where nothing gains,
        the choice is the cheapest and the ratio 0.
        """
        allowed = self.allowed(read)
        useful = allowed & (gains > 0)
        ratios = own / np.where(useful, gains, 1)
        for wake, members in self.sensors:
            offered = np.where(useful[:, members], gains[:, members], 0).sum(axis=1)
            asleep = ~read[:, members].any(axis=1) & (offered > 0)
            ratios[:, members] += np.where(asleep, wake / np.where(asleep, offered, 1), 0)[:, None]
        some = useful.any(axis=1)
        cheapest = np.where(allowed, self.marginal(read), np.inf).argmin(axis=1)
        chosen = np.where(some, np.where(useful, ratios, np.inf).argmin(axis=1), cheapest)
        return chosen, np.where(some, ratios[np.arange(len(read)), chosen], 0)
