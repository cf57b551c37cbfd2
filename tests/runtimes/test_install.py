import contextlib
import functools
import http.server
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.runtimes import require
from wayside.device import ports
from wayside.errors import WaysideError
from wayside_sim import runtimes
from wayside_sim.runtimes import cache, debian, image
from wayside_sim.runtimes.uf2 import pack_uf2, unpack_uf2

FIRMWARE = bytes(range(256)) * 5
UF2 = pack_uf2(FIRMWARE)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSIDE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def site(tmp_path, monkeypatch, empty_cache):
    """A loopback web server in place of micropython.org. Yields its file and its requests."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        monkeypatch.setenv("WAYSIDE_UF2_URL", f"http://127.0.0.1:{server.server_port}/pico.uf2")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path / "pico.uf2", requests
        server.shutdown()


def install(source, uf2=None):
    image.install_image(uf2, source, lambda _: None)
    return image.load_firmware(None)[: len(FIRMWARE)]


@pytest.mark.parametrize("runtime", runtimes.RUNTIMES)
def test_a_missing_runtime_is_named_with_its_command(runtime, empty_cache, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(runtimes.MissingRuntime, match=f"wayside doctor --install {runtime}$"):
        runtimes.run_script(runtime, "")


def test_several_installers_at_once_download_once(site):
    site[0].write_bytes(UF2)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(install, ["download"] * 4)) == [FIRMWARE] * 4
    assert site[1] == ["/pico.uf2"]


@pytest.mark.parametrize("served", [None, b"<html>Sign in</html>", UF2[:1024]])
def test_a_bad_download_is_not_kept(site, served):
    if served:
        site[0].write_bytes(served)
    with pytest.raises(WaysideError, match=r"pico\.uf2: "):
        install("download")
    with pytest.raises(runtimes.MissingRuntime):
        image.find_image()


@pytest.mark.parametrize(("source", "requests"), [("auto", 1), ("debian", 0)])
def test_the_debian_build_is_the_last_resort_or_the_choice(site, monkeypatch, source, requests):
    monkeypatch.setattr(debian, "build_image", lambda note: UF2)
    assert install(source) == FIRMWARE
    assert len(site[1]) == requests


def test_a_given_image_replaces_the_cached_one(site, tmp_path):
    site[0].write_bytes(pack_uf2(bytes(2048)))
    install("download")
    (tmp_path / "mine.uf2").write_bytes(UF2)
    assert install("auto", tmp_path / "mine.uf2") == FIRMWARE


def test_the_build_says_what_it_needs(empty_cache, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(WaysideError, match=r"only on Debian.*--uf2"):
        install("debian")


def test_an_interrupted_installation_leaves_nothing(tmp_path):
    with contextlib.suppress(KeyboardInterrupt), cache.drafted(tmp_path / "part") as draft:
        (draft / "half").touch()
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_an_image_for_a_pico_2_is_refused():
    rp2350 = UF2.replace(bytes.fromhex("56ff8be4"), bytes.fromhex("59ff8be4"))
    with pytest.raises(WaysideError, match=r"x\.uf2: is for another board"):
        unpack_uf2(rp2350, "x.uf2")


@given(st.integers(0, len(UF2) - 1), st.integers(0, 255), st.integers(0, len(UF2)))
def test_a_damaged_image_loads_in_place_or_is_refused(at, byte, length):
    for data in (UF2[:at] + bytes([byte]) + UF2[at + 1 :], UF2[:length]):
        with contextlib.suppress(WaysideError):
            assert len(unpack_uf2(data, "x.uf2")) == len(unpack_uf2(UF2, "x.uf2"))


@pytest.mark.micropython
@pytest.mark.pico
def test_doctor_runs_both_runtimes(wayside, monkeypatch):
    require("micropython")
    require("pico")
    monkeypatch.setattr(ports, "board_ports", list)
    ran = wayside("doctor")
    assert ran.status == 0
    assert ran.out.count("ok       MicroPython 1.") == 2


def test_doctor_names_missing_runtimes_and_permissions(wayside, empty_cache, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(ports, "board_ports", lambda: [str(empty_cache / "ttyACM0")])
    ran = wayside("doctor")
    assert ran.status == 1
    assert "wayside doctor --install pico" in ran.out
    assert "ttyACM0: permission denied. Join its group with `sudo usermod -aG dialout" in ran.out
