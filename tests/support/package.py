"""package.json lists the firmware for mip. `python -m tests.support.package` rewrites it."""

import json

from tests.support import ROOT
from wayside.device.build import firmware_sources
from wayside_node import VERSION
from wayside_sim.files import write_atomically


def package_json():
    urls = ",\n".join(
        f"    {json.dumps([name, f'firmware/{name}'])}" for name in firmware_sources()
    )
    return f'{{\n  "version": "{VERSION}",\n  "urls": [\n{urls}\n  ]\n}}\n'


if __name__ == "__main__":
    write_atomically(ROOT / "package.json", package_json())
