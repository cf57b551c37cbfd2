"""`wayside collect` against 1,000 nodes' hourly messages: its time and memory as the log grows.

The messages are a bench node's, at 3,000 synthetic vehicles a day, under 1,000 names. They wait
in a Mosquitto on loopback, and each hour's are taken by a new run of the command, as from cron.

    python -m benchmarks.collecting [HOURS]
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
from binascii import crc32
from pathlib import Path

from tests.support.brokers import Mosquitto
from tests.support.nodes import traffic
from tests.support.uplinks import ConnectedBoard, connected
from wayside.uplink.messages import opened
from wayside_node.uplink.message import HEADER, HEADER_BYTES, bundle, introduction, message
from wayside_node.uplink.mqtt import Client
from wayside_sim.mission.radio import PublishingRadio

NODES = 1000
PADDING_MB = 200  # of old rows, added before the last hour


def renamed(data: bytes, node: int) -> bytes:
    first, *rest = opened(data)
    who = json.loads(first[HEADER_BYTES + 2 : -2])
    text = json.dumps([f"{node:016x}", f"node {node}", *who[2:]]).encode()
    identity = crc32(text) & 0x3FFFFFFF
    messages = introduction(identity, text)
    for each in rest:
        kind, _, boot, zero_s = struct.unpack_from(HEADER, each)
        messages.append(message(kind & 15, (identity, boot, zero_s), each[HEADER_BYTES:-2]))
    return bundle(messages)


def collected(url: str, path: Path) -> str:
    command = [sys.executable, "-m", "wayside", "collect", url, "-o", str(path), "--seconds", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        said = process.stderr.read().partition(": ")[2].strip()
        used = os.wait4(process.pid, 0)[2]
    cpu_s, size_mb = used.ru_utime + used.ru_stime, path.stat().st_size / 1e6
    return f"{cpu_s:5.1f} CPU s  {used.ru_maxrss / 1024:4.0f} MB of RAM  {size_mb:6.1f} MB  {said}"


def main(hours: int = 4) -> None:
    board = ConnectedBoard(traffic(125 * (hours + 1), every_ms=28_800))
    bench = connected(board, home_assistant=False).run(600)
    with tempfile.TemporaryDirectory() as folder, Mosquitto(Path(folder)) as broker:
        path = Path(folder, "log.csv")
        print("start ", collected(broker.url, path))
        for hour in range(1, hours + 1):
            board.published.clear()
            bench.run(3600)
            radio = PublishingRadio(lambda: None, lambda: 0, 20_000)
            radio.connect("127.0.0.1", broker.port, [], 0)
            client = Client(radio, "nodes", "", "")
            for node in range(NODES):
                for _, data, _ in board.published:
                    client.publish(f"wayside/{node}/log", renamed(data, node))
            radio.leave()
            if hour == hours:
                rows = path.read_bytes().partition(b"\n")[2]
                with path.open("ab") as file:
                    file.writelines([rows] * (PADDING_MB * 10**6 // len(rows)))
            print(f"hour {hour}", collected(broker.url, path))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
