"""Who the server answers, and the sound and pictures that it makes."""

import io
import socket
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile
from PIL import Image
from werkzeug.test import Client

from tests.support.reviews import write_table, write_video
from wayside.errors import WaysideError
from wayside.review.media import Media
from wayside.review.server import application, listening
from wayside.review.session import Review
from wayside.review.vehicles import read_counted


def client_of(table, sound, folder):
    counted = read_counted(table, [sound])
    review = Review(counted, folder / "audit.csv", folder / "clips")
    return application(review, Media(counted)).test_client()


@pytest.fixture
def client(road, tmp_path):
    return client_of(road.table, road.sound, tmp_path)


def first_key(client, **changes):
    start = client.get("/start").json
    return {"cursor": start["view"]["cursor"], "do": "delete"} | changes


def picture(client, address):
    return np.array(Image.open(io.BytesIO(client.get(address).data)))


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_s_page_gets_nothing_and_changes_nothing(client, tmp_path, headers):
    key = first_key(client)
    for address in ("/", "/start", "/sound?start_s=0", "/map?start_s=0", "/static/review.js"):
        assert client.get(address, headers=headers).status_code in (400, 403)
    assert client.post("/key", json=key, headers=headers).status_code in (400, 403)
    assert not (tmp_path / "audit.csv").exists()
    own = {"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}
    assert client.post("/key", json=key, headers=own).status_code == 200
    assert (tmp_path / "audit.csv").exists()


@pytest.mark.parametrize(
    "changes",
    [
        {"do": "label", "label": "no such class"},
        {"do": "shout"},
        {"cursor": {"order": "time", "stop": -1, "vehicle": 0}},
        {"cursor": {"order": "time", "stop": 0, "vehicle": 3}},
    ],
)
def test_a_stale_or_malformed_key_is_refused(client, tmp_path, changes):
    assert client.post("/key", json=first_key(client, **changes)).status_code in (400, 409)
    assert not (tmp_path / "audit.csv").exists()


@pytest.mark.parametrize(
    "address",
    [
        "/road.wav",
        "/static/../server.py",
        "/sound?start_s=nan",
        "/sound?start_s=0&length_s=86400",
    ],
)
def test_no_file_can_be_asked_for_and_no_endless_sound(client, address):
    assert client.get(address).status_code in (400, 404)


def test_it_listens_on_loopback_and_says_if_its_port_is_taken(client):
    with listening(client.application, 0)[0] as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(WaysideError, match="use"):
        listening(client.application, taken.getsockname()[1])


def test_only_the_printed_address_is_answered_and_not_an_earlier_one(client):
    (server, address), (earlier, its_address) = (listening(client.application, 0) for _ in "ab")
    with server, earlier:
        visitor = Client(server.app)
        assert visitor.get(f"{urlsplit(address).path}start").status_code == 200
        for path in ("/", "/start", "/sound?start_s=0", f"{urlsplit(its_address).path}start"):
            assert visitor.get(path).status_code == 404


def test_a_vehicle_s_sweep_crosses_the_map_and_its_sound_is_loudest_as_it_passes(client, road):
    for time_s, way, _ in road.truth[1:3]:
        darkest = picture(client, f"/map?start_s={time_s - 20}").argmin(axis=0) - 48
        before, passing, after = (np.median(darkest[at - 2 : at + 2]) for at in (380, 400, 420))
        assert abs(passing) < 10
        assert (before < -15 < 15 < after) if way == "right" else (after < -15 < 15 < before)

        wav = client.get(f"/sound?start_s={time_s - 2.5}&length_s=5").data
        sound, rate_hz = soundfile.read(io.BytesIO(wav))
        loudness = sound[:, 0].reshape(5, rate_hz).std(axis=1)
        assert loudness.argmax() == 2
        assert loudness[2] > 0.02


def test_a_video_gives_the_picture_of_that_moment_and_a_sound_file_none(client, tmp_path):
    assert client.get("/still?start_s=8").status_code == 204
    pictures = [np.full((48, 64, 3), 8 * second, np.uint8) for second in range(30)]
    video = write_video(tmp_path / "v.mp4", np.zeros((240_000, 2)), pictures)
    table = write_table(tmp_path / "v.csv", "time_s,label", [(5, "car")])
    client = client_of(table, video, tmp_path / "video")
    for second in (0, 17, 29):
        shown = picture(client, f"/still?start_s={second}")
        assert shown.mean() == pytest.approx(8 * second, abs=3)
    assert picture(client, "/spectrogram?start_s=-15").shape[1] == 800
