"""The page's server. It listens on loopback, at a secret address, and answers no other site."""

import logging
import secrets
import socket
import threading
from typing import Any, Literal

from flask import Flask, Response, abort, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import BaseWSGIServer, make_server

from wayside.errors import WaysideError
from wayside.review.findings import BACKGROUND
from wayside.review.media import Media
from wayside.review.session import Cursor, Review
from wayside.review.stops import VIEW_S
from wayside.review.view import view

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Key(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    cursor: Cursor
    do: Literal[
        "confirm", "label", "delete", "turn", "add", "undo", "move", "show", "seek", "order"
    ]
    label: str = ""
    time_s: float = 0
    by: int = 0


class _Stretch(BaseModel):
    start_s: float = Field(gt=-VIEW_S, lt=2e9)
    length_s: float = Field(VIEW_S, ge=0.1, le=VIEW_S + 1)


def _pressed(review: Review, key: _Key) -> Cursor:
    cursor = key.cursor
    if not 0 <= cursor.stop < len(review.stops):
        abort(400)
    added = cursor.vehicle in review.findings.vehicles and cursor.vehicle not in review.stop_of
    if not (added or cursor.vehicle == review.stops[cursor.stop].vehicle):
        abort(409)  # another tab has undone it
    match key.do:
        case "confirm":
            return review.settle(cursor)
        case "label":
            return review.settle(cursor, key.label) if key.label in review.classes else abort(409)
        case "delete":
            return review.settle(cursor, BACKGROUND)
        case "turn":
            return review.turn(cursor)
        case "add":
            return review.add(cursor, key.time_s)
        case "undo":
            return review.undo(cursor)
        case "move":
            return review.moved(cursor, key.by)
        case "seek":
            return review.near(cursor.order, key.time_s)
        case "order":
            return review.resumed(cursor.order)
    return cursor


def application(review: Review, media: Media) -> Flask:
    """No request names a file: it gives a time, and the review knows which recording has it."""
    app = Flask(__name__)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=10_000)
    counted, one_at_a_time = review.counted, threading.Lock()

    @app.before_request
    def refuse_other_sites() -> None:
        own = f"http://{request.host}"
        site = request.headers.get("Sec-Fetch-Site", "none")
        if request.headers.get("Origin", own) != own or site not in ("same-origin", "none"):
            abort(403, "Only the review's own page may ask. Paste its address into the browser.")

    @app.after_request
    def guarded(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> tuple[dict[str, str], int]:
        return {"problem": error.errors()[0]["msg"]}, 400

    @app.errorhandler(WaysideError)
    @app.errorhandler(OSError)
    def failed(error: Exception) -> tuple[dict[str, str], int]:
        return {"problem": str(error)}, 500

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("review.html")

    @app.get("/start")
    def start() -> dict[str, Any]:
        with one_at_a_time:
            return {
                "name": counted.name,
                "classes": review.classes,
                "two_microphones": any(vehicle.direction for vehicle in counted.vehicles),
                "recorded_s": [source[1:] for source in counted.sources],
                "view": view(review, review.resumed()),
            }

    @app.post("/key")
    def key() -> dict[str, Any]:
        pressed = _Key.model_validate(request.get_json())
        with one_at_a_time:
            return view(review, _pressed(review, pressed))

    @app.get("/<any(map, spectrogram, sound, still):kind>")
    def stretch(kind: str) -> Response:
        asked = _Stretch.model_validate(request.args.to_dict())
        if kind == "sound":
            return Response(media.wav(asked.start_s, asked.length_s), mimetype="audio/wav")
        if kind == "still":
            jpeg = media.still(asked.start_s)
            return Response(jpeg, 200 if jpeg else 204, mimetype="image/jpeg")
        draw = media.sound_map if kind == "map" else media.spectrogram
        return Response(draw(asked.start_s), mimetype="image/png")

    return app


def listening(app: Flask, port: int) -> tuple[BaseWSGIServer, str]:
    """A server to call `serve_forever` on, and the page's address. Port 0 is any free one."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        listener = socket.create_server((HOST, port))
    except OSError:
        raise WaysideError(
            f"--port {port}: is in use, or not allowed. Leave it out, to get a free one."
        ) from None
    # The secret keeps out the computer's other users, and a page left open from another review.
    path = f"/{secrets.token_hex(16)}"
    mounted = DispatcherMiddleware(NotFound(), {path: app})
    with listener:
        port = listener.getsockname()[1]
        server = make_server(HOST, port, mounted, True, fd=listener.fileno())
    return server, f"http://{HOST}:{port}{path}/"
