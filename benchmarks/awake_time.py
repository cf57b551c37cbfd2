"""The time awake that the simulator predicts, against what the emulated Pico counts.

The same settings, model and traffic go to both. Booting is left out of both, and so is the time
that flash takes to erase, which the emulator does not have.
"""

import tempfile
from pathlib import Path

from tests.support.awake_time import compare, deployments


def main() -> None:
    print("| Node | Vehicles | Simulated, s | Emulated, s | Error |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for title, simulation in deployments(Path(folder)).items():
            convoys = 20 if simulation.vehicles.examples.readings else 4
            vehicles, predicted_s, counted_s = compare(simulation, convoys)
            error = predicted_s / counted_s - 1
            print(f"| {title} | {vehicles} | {predicted_s:.2f} | {counted_s:.2f} | {error:+.1%} |")


if __name__ == "__main__":
    main()
