"""A Pico's littlefs disk under the unix port, with a journal of every erase and program."""

import json

from tests.support.runtimes import require
from wayside.shipped import shipped
from wayside_sim.runtimes import disk, run_script

# Each entry is [offset, hex]; an erase is a block of ff.
DEVICE = """
import json, os, sys, vfs
class Flash:
    def __init__(self, image):
        self.image, self.journal = image, []
    def readblocks(self, block, into, offset):
        at = block * 4096 + offset
        into[:] = memoryview(self.image)[at : at + len(into)]
    def writeblocks(self, block, data, offset):
        self.apply(block * 4096 + offset, data)
    def apply(self, at, data):
        self.journal.append([at, bytes(data).hex()])
        self.image[at : at + len(data)] = data
    def ioctl(self, operation, block):
        if operation == 6:
            self.apply(block * 4096, b"\\xff" * 4096)
        return {4: len(self.image) // 4096, 5: 4096}.get(operation, 0)
def mount(flash):
    vfs.umount("/")
    vfs.mount(vfs.VfsLfs2(flash, progsize=256), "/")
    os.chdir("/")
image = bytearray(open("disk.bin", "rb").read())
"""

# As mpremote's `fs cp` does it.
PUT = """
def put(path):
    with open(path, "wb") as stream:
        for at in range(0, len(payload), 256):
            stream.write(payload[at : at + 256])
"""


class UnixBoard:
    """A target for `wayside.device.update` that runs the real installer on that disk."""

    def __init__(self, files=(), blocks=disk.BLOCKS, image=None):
        require("micropython")
        self.image = bytearray(image or disk.pack_files(dict(files), blocks))
        self.journal = []

    def call(self, function, *arguments, payload=b""):
        script = (
            f"{DEVICE}{PUT}{(shipped('firmware') / 'installer.py').read_text()}\n"
            "payload = open('payload', 'rb').read()\nflash = Flash(image)\nmount(flash)\n"
            f"print(json.dumps([{function}(*{arguments!a}), flash.journal]))"
        )
        files = {"disk.bin": self.image, "payload": payload}
        result, journal = json.loads(run_script("micropython", script, files))
        replay(self.image, journal)
        self.journal += journal
        return result

    def put(self, files, folder):
        for name, content in files.items():
            self.call("put", f"{folder}/{name}", payload=content)

    def files(self):
        return disk.unpack_files(self.image)


def replay(image, journal):
    for at, data in journal:
        image[at : at + len(data) // 2] = bytes.fromhex(data)
    return image
