"""The lists of files for mip. `python -m tests.support.package` rewrites them."""

import json

from tests.support import ROOT
from wayside.device.build import firmware_sources
from wayside.device.library import library_sources
from wayside_node import VERSION
from wayside_sim.files import write_atomically


def package_json(sources=firmware_sources):
    urls = ",\n".join(f"    {json.dumps([name, f'firmware/{name}'])}" for name in sources())
    return f'{{\n  "version": "{VERSION}",\n  "urls": [\n{urls}\n  ]\n}}\n'


if __name__ == "__main__":
    write_atomically(ROOT / "package.json", package_json())
    write_atomically(ROOT / "predict.json", package_json(library_sources))
