"""A Mosquitto, a time server and certificates of a test's own, on loopback."""

import getpass
import secrets
import shutil
import signal
import socket
import struct
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

from tests.support import unavailable

USER, PASSWORD = "node", "corr3ct-h0rse"


def _program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or unavailable(f"no {name}")


def _run(name, *arguments):
    subprocess.run([_program(name), *map(str, arguments)], check=True, capture_output=True)


def certificate(folder, name, signer=None):
    """NAME.pem and NAME.key: an authority's, or with a `signer` those of the host NAME."""
    key, made = folder / f"{name}.key", folder / f"{name}.pem"
    new = ["req", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    new += ["-keyout", key, "-subj", f"/CN={name}", "-out", made]
    if not signer:
        _run("openssl", *new, "-x509", "-days", 2)
        return made
    _run("openssl", *new)
    (folder / "names").write_text(f"subjectAltName=DNS:{name}\n")
    signed = ["-CA", signer, "-CAkey", signer.with_suffix(".key"), "-set_serial", 1, "-days", 2]
    _run(
        "openssl", "x509", "-req", "-in", made, *signed, "-extfile", folder / "names", "-out", made
    )
    return made


def _free_port():
    """Below those that the system hands to clients, so that it stays free during a restart."""
    while True:
        port = 20_000 + secrets.randbelow(10_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Mosquitto:
    """Use it in a `with`. With `tls` it is `localhost`, signed by `ca`, and wants PASSWORD."""

    def __init__(self, folder, tls=False, acl=""):
        self.folder = folder = folder / "broker"
        folder.mkdir()
        self.port = _free_port()
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}"]
        lines += ["max_queued_messages 0", "set_tcp_nodelay true", "persistence true"]
        lines += [f"persistence_location {folder}/", f"allow_anonymous {str(not tls).lower()}"]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        if tls:
            self.ca = certificate(folder, "authority")
            own = certificate(folder, "localhost", self.ca)
            _run("mosquitto_passwd", "-b", "-c", folder / "passwords", USER, PASSWORD)
            lines += [f"certfile {own}", f"keyfile {own.with_suffix('.key')}"]
            lines += [f"password_file {folder / 'passwords'}"]
            self.url = f"mqtts://{USER}@localhost:{self.port}"
        if acl:
            (folder / "acl").write_text(acl)
            lines += [f"acl_file {folder / 'acl'}"]
        self.lines, self._process = lines, None

    def start(self):
        (self.folder / "conf").write_text("\n".join(self.lines) + "\n")
        command = [_program("mosquitto"), "-c", self.folder / "conf"]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        while self._process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as probe:
                # It listens before it takes signals. Once it hangs up on us, it is serving.
                probe.shutdown(socket.SHUT_WR)
                probe.recv(64)
                return self
            time.sleep(0.005)
        raise RuntimeError("Mosquitto did not start")

    def save(self):
        """As it does by itself every half hour."""
        self._process.send_signal(signal.SIGUSR1)

    def kill(self):
        self._process.kill()
        self._process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()


@contextmanager
def time_server(utc_s, stratum=2):
    """Yields its port. It answers as RFC 4330 lays out, with the time that `utc_s()` gives."""

    def serve():
        while (asked := server.recvfrom(48))[0]:
            stamp = struct.pack(">II", (int(utc_s()) + 2_208_988_800) % 2**32, 0)
            server.sendto(bytes([0x24, stratum]) + bytes(22) + asked[0][40:] + stamp * 2, asked[1])

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield server.getsockname()[1]
        finally:
            server.sendto(b"", server.getsockname())
            thread.join()
