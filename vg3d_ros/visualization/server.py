"""Serves one scene to a browser on localhost.

Every URL path starts with a random token, so that neither another user nor another web page can read the map.
"""

import contextlib
import json
import secrets
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from pydantic import BaseModel

from vg3d_ros.geometry.boxes import BOX_EDGES, compute_box_corners
from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.grounder import Grounder
from vg3d_ros.options import Mode
from vg3d_ros.result import Intent, Result, Viewpoint
from vg3d_ros.scene import Scene
from vg3d_ros.visualization.labels import format_candidate_labels, format_failed_constraints
from vg3d_ros.visualization.selection import (
    collect_point_indices,
    select_displayed_candidates,
    subsample_finite_indices,
)

_MAX_POINT_COUNT = 1_500_000
_MAX_REQUEST_BYTES = 20_000
_MAX_CONTEXT_COUNT = 256  # a follow-up to an older answer has no context
_VIEWPOINT_HEIGHT_METRES = 1.2
_CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


class _QueryRequest(BaseModel):
    sentence: str = ""
    object_id: int | None = None  # instead of a sentence
    context: str | None = None  # from an earlier response to the same page
    mode: Mode
    viewpoint: tuple[float, float, float] | None  # x, y and yaw in the page's frame


@dataclass(frozen=True)
class _Response:
    content_type: str
    body: bytes

    @classmethod
    def from_json(cls, value: object) -> "_Response":
        return cls("application/json", json.dumps(value).encode())


class ViewerServer(ThreadingHTTPServer):
    """The page's frame is upright, and its origin is on the floor at the centre of the cloud."""

    def __init__(self, grounder: Grounder, scene: Scene, rgb: np.ndarray | None, port: int) -> None:
        super().__init__(("127.0.0.1", port), _RequestHandler)
        self._grounder = grounder
        self._lock = Lock()  # of the grounder and the contexts
        self._contexts: dict[str | None, Result] = {}  # oldest first
        self._scene = scene
        self._displayed_indices = subsample_finite_indices(scene.xyz, _MAX_POINT_COUNT)
        upright_xyz = scene.xyz[self._displayed_indices] @ scene.up_rotation.T
        low, high = np.percentile(upright_xyz, [1, 99], axis=0)
        origin = np.array([*(low + high)[:2] / 2, low[2]])
        self._scene_to_page = RigidTransform(scene.up_rotation, -origin)
        displayed_rgb = None if rgb is None else rgb[self._displayed_indices]
        cloud_bytes = _serialize_cloud(upright_xyz - origin, displayed_rgb, high[2] - low[2])
        self.path_prefix = f"/{secrets.token_urlsafe(16)}/"
        self.static_responses = {
            **_read_page_files(),
            "objects": _Response.from_json(_list_objects(grounder, scene)),
            "cloud": _Response("application/octet-stream", cloud_bytes),
        }

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}{self.path_prefix}"

    def handle_query(self, request: _QueryRequest) -> dict[str, Any]:
        viewpoint = self._create_viewpoint(*request.viewpoint) if request.viewpoint else None
        with self._lock:
            if request.object_id is None:
                previous = self._contexts.get(request.context)
                result = self._grounder.ground(
                    self._scene, request.sentence, request.mode, viewpoint, previous=previous
                )
            else:
                result = self._grounder.ground_object(self._scene, request.object_id, request.mode)
            # Chatter leaves the context as it was.
            context = request.context if result.intent == Intent.NONE else self._store_context(result)
        return {**self._serialize_result(result), "context": context}

    def _store_context(self, result: Result) -> str:
        """Returns a new key. Only the page that asked learns it, so pages never share a context."""
        key = secrets.token_urlsafe(16)
        self._contexts[key] = result
        if len(self._contexts) > _MAX_CONTEXT_COUNT:
            del self._contexts[next(iter(self._contexts))]
        return key

    def _serialize_result(self, result: Result) -> dict[str, Any]:
        candidates = select_displayed_candidates(result)
        edges = []
        labels = []
        for candidate, label in zip(candidates, format_candidate_labels(result), strict=True):
            corners = self._scene_to_page.apply(compute_box_corners(candidate.box))
            edges += corners[BOX_EDGES].tolist()
            labels.append({"text": label, "corners": corners.tolist()})
        is_highlighted = np.isin(self._displayed_indices, collect_point_indices(candidates))
        return {
            "status": result.status,
            "reason": result.reason,
            "edges": edges,
            "indices": np.flatnonzero(is_highlighted).tolist(),
            "labels": labels,
            "object_ids": [candidate.id for candidate in candidates],
            "failed_constraints": format_failed_constraints(result),
        }

    def _create_viewpoint(self, x: float, y: float, yaw: float) -> Viewpoint:
        page_to_scene = self._scene_to_page.inverse
        position = page_to_scene.apply(np.array([x, y, _VIEWPOINT_HEIGHT_METRES]))
        return Viewpoint(position, page_to_scene.rotation @ (np.cos(yaw), np.sin(yaw), 0))


def _read_page_files() -> dict[str, _Response]:
    return {
        path.name.removeprefix("index.html"): _Response(content_type, path.read_bytes())
        for suffix, content_type in _CONTENT_TYPES.items()
        for path in Path(__file__).with_name("page").glob(f"*{suffix}")
    }


def _list_objects(grounder: Grounder, scene: Scene) -> list[dict[str, Any]]:
    names = grounder.resolve_names(scene)
    entries = []
    for candidate in scene.objects:
        own_names = [f"“{name}”" for name, target in names.items() if target == candidate.id]
        text = " ".join([*own_names, candidate.label or "object", f"{candidate.score:.2f}"])
        entries.append({"id": candidate.id, "text": text})
    return entries


def _serialize_cloud(xyz: np.ndarray, rgb: np.ndarray | None, room_height: float) -> bytes:
    """Returns all float32 positions, then all RGB bytes. A cloud without colour is shaded by height."""
    xyz = xyz.astype("<f4")
    if rgb is None:
        rgb = 90 + 140 * (xyz[:, [2, 2, 2]] / (room_height + 1e-6)).clip(0, 1)
    return xyz.tobytes() + rgb.astype(np.uint8).tobytes()


class _RequestHandler(BaseHTTPRequestHandler):
    server: ViewerServer

    def do_GET(self) -> None:
        route = self._get_route()
        if route is None or route not in self.server.static_responses:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self._write_response(self.server.static_responses[route])

    def do_POST(self) -> None:
        if self._get_route() != "ground":
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        try:
            content_length = abs(int(self.headers.get("Content-Length", 0)))
            body = self.rfile.read(min(content_length, _MAX_REQUEST_BYTES))
            result = self.server.handle_query(_QueryRequest.model_validate_json(body))
        except ValueError as error:
            self._write_response(_Response("text/plain; charset=utf-8", str(error).encode()), HTTPStatus.BAD_REQUEST)
            return
        self._write_response(_Response.from_json(result))

    def _get_route(self) -> str | None:
        """Returns the path after the token, or None if the token is wrong."""
        prefix = self.server.path_prefix
        if not secrets.compare_digest(self.path[: len(prefix)].encode(), prefix.encode()):
            return None
        return self.path.removeprefix(prefix)

    def _write_response(self, response: _Response, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(len(response.body)))
        with contextlib.suppress(ConnectionError):  # the page aborts a query that a newer one replaces
            self.end_headers()
            self.wfile.write(response.body)

    def log_message(self, *_: Any) -> None:
        """Disables the access log, which would print the token."""
