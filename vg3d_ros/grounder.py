"""The public API: encode a map once, then ground sentences in it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike

from vg3d_ros.candidate_builder import CandidateBuilder
from vg3d_ros.cloud.files import SAMPLE_MAP, read_cloud
from vg3d_ros.cloud.points import Points
from vg3d_ros.device import select_device
from vg3d_ros.errors import InputError
from vg3d_ros.geometry.boxes import find_points_inside
from vg3d_ros.language.command import Command
from vg3d_ros.language.references import NO_CONTEXT, Context
from vg3d_ros.models.base import GroundingModel, GroundingOutput, SearchScope
from vg3d_ros.models.checkpoint import Weights, load_model, resolve_weights_path
from vg3d_ros.models.concretenet.ensemble import vote_on_masks
from vg3d_ros.models.config import ModelConfig
from vg3d_ros.options import DEFAULT_MIN_CONFIDENCE, MODES, Mode, Units, Up
from vg3d_ros.preprocessing.gate import ValidatedCloud, validate_cloud
from vg3d_ros.preprocessing.pipeline import PreprocessedCloud, preprocess_cloud, wrap_as_single_tile
from vg3d_ros.result import Intent, Region, Result, Status, Viewpoint
from vg3d_ros.scene import (
    NO_OBJECTS_MESSAGE,
    Scene,
    create_candidate_builder,
    find_proposal,
    get_encoded_maps,
    get_images,
    get_tracks,
)
from vg3d_ros.sentence import normalize_sentence
from vg3d_ros.status import NO_REQUEST_REASONS, build_result
from vg3d_ros.tile_cache import EncodedMap, encode_map, track_objects
from vg3d_ros.tracking.names import NameRegistry
from vg3d_ros.tracking.tracker import Tracker

if TYPE_CHECKING:
    from vg3d_ros.camera.frame import CameraFrame

MAX_ROTATION_COUNT = 36


class Grounder:
    """Finds the object that a sentence describes in a point cloud.

    Args:
        modes: Which models to load: "box" predicts boxes, and "mask" point masks.
        box_weights: None for the bundled weights, a directory written by `vg3d train`, an authors' .pth file, or a
            released checkpoint's alias.
        mask_weights: Likewise.
        device: "auto" uses CUDA if a kernel runs there. "cuda" never falls back to the CPU.
        rotations: How many rotated copies of the map vote on a mask; ConcreteNet's paper uses 5.
        min_confidence: From 0 to 1. An answer with a lower score is `uncertain`.
        names_file: The YAML file of the names from `name_object`. With None, they last as long as this Grounder.
    """

    def __init__(
        self,
        modes: Collection[Mode] = MODES,
        box_weights: Weights = None,
        mask_weights: Weights = None,
        device: str = "auto",
        rotations: int = 1,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
        names_file: str | os.PathLike[str] | None = None,
    ) -> None:
        self.modes: tuple[Mode, ...] = tuple(mode for mode in MODES if mode in modes)
        if not self.modes or (not isinstance(modes, str) and set(modes) - set(MODES)):
            raise InputError(f'modes must be "box", "mask" or both, not {modes!r}')
        if not 1 <= rotations <= MAX_ROTATION_COUNT:
            raise InputError(f"rotations must be from 1 to {MAX_ROTATION_COUNT}, not {rotations}")
        if not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence must be from 0 to 1, not {min_confidence}")
        self.rotations = rotations
        self.min_confidence = min_confidence
        self._tracker = Tracker()
        self._names = NameRegistry(Path(names_file).expanduser().resolve() if names_file else None)
        self.device = select_device(device)
        paths = {mode: resolve_weights_path(box_weights if mode == "box" else mask_weights) for mode in self.modes}
        models_by_path = {path: load_model(path, self.device) for path in set(paths.values())}
        for model in models_by_path.values():
            model.prepare_for_inference()
        self._models = {mode: models_by_path[path] for mode, path in paths.items()}
        for mode, model in self._models.items():
            if mode not in model.modes:
                raise InputError(f"the weights at {paths[mode]} have no {mode} model")

    @torch.inference_mode()
    def encode(
        self,
        xyz: ArrayLike,
        rgb: ArrayLike | None = None,
        previous: Scene | None = None,
        prepare: bool = True,
        superpoints: ArrayLike | None = None,
        up: Up | Literal["auto"] = "auto",
        units: Units | Literal["auto"] = "auto",
        update_names: bool = True,
        frames: Iterable[CameraFrame] | None = None,
    ) -> Scene:
        """Does all the work that needs no sentence.

        Args:
            xyz: (N, 3) positions. Rows that are not finite are ignored.
            rgb: (N, 3) colours, as bytes or from 0 to 1.
            previous: An earlier scene of this map. Objects keep their ids, and unchanged tiles are not encoded again.
            prepare: False passes the points to the model as they are: no checks, levelling, resampling or tiling.
            superpoints: (N,) patches of a mesh, for ConcreteNet's own weights with `prepare=False`.
            up: The axis of `xyz` that points up, or "optical" for a camera's frame. "auto" detects it.
            units: Of `xyz`. "auto" takes metres, and refuses a cloud that contradicts that. Results are in metres.
            update_names: False for a cloud that is not the map, so that the names keep their recorded positions.
            frames: Camera frames, as for `add_frames`. With `previous`, pass only the new ones.
        """
        accepts_superpoints = not prepare and "mask" in self.modes and self._models["mask"].accepts_superpoints
        if superpoints is not None and not accepts_superpoints:
            raise InputError("superpoints are only for ConcreteNet's own weights, with prepare=False")
        points = Points.from_arrays(xyz, rgb, superpoints)
        if not prepare and (up not in ("auto", "z") or units not in ("auto", "m")):
            raise InputError("up and units need prepare=True")
        validated = self._validate_cloud(points, up, units) if prepare else None
        previous = previous if self._is_own_scene(previous) else None
        scene = self._build_scene(points, validated, previous)
        if frames is not None or (previous is not None and get_images(previous) is not None):
            scene = self.add_frames(scene, () if frames is None else frames, previous)
        if update_names and (tracks := get_tracks(scene)) is not None:
            self._names.update_names(tracks)
        return scene

    @torch.inference_mode()
    def add_frames(self, scene: Scene, frames: Iterable[CameraFrame], previous: Scene | None = None) -> Scene:
        """Returns a copy of the scene that also knows what the frames show. Other threads can query `scene` meanwhile.

        Args:
            scene: From `encode` or `add_frames`.
            frames: In the order of their capture, with poses in the scene's frame. They are read once, and not kept.
            previous: An earlier scene of this map, whose image embeddings are taken over by object id.
        """
        from vg3d_ros import image_fusion

        self._check_scene(scene)
        if previous is not None:
            self._check_scene(previous)
        if not isinstance(frames, Iterable):
            raise InputError(f"frames must be a list or another iterable of CameraFrame, not {type(frames).__name__}")
        if not any(model.uses_images for model in self._models.values()):
            raise InputError("the papers' models cannot use camera frames; use the bundled weights, or omit frames")
        return image_fusion.add_frames(scene, frames, previous, self.device)

    @torch.inference_mode()
    def ground(
        self,
        scene: Scene,
        sentence: str,
        mode: Mode | None = None,
        viewpoint: Viewpoint | None = None,
        region: Region | None = None,
        previous: Result | None = None,
    ) -> Result:
        """Answers one sentence. `mode` defaults to "mask" if that model is loaded.

        `previous` is the result that "it" and "the other one" refer to. It may be from an earlier scene of this map.
        """
        mode = self._select_mode(mode)
        self._check_scene(scene)
        if not isinstance(previous, Result | None):
            raise InputError(f"previous must be a Result from ground(), not {type(previous).__name__}")
        names = self._names.resolve_names(get_tracks(scene))
        query = self._encode_query(sentence, mode, scene.is_prepared, Context(previous, names))
        if query is None:
            return Result(Status.NO_REQUEST, NO_REQUEST_REASONS[Intent.NONE], intent=Intent.NONE)
        command = self._models[mode].get_command(query)
        viewpoint = viewpoint or scene.sensor_viewpoint

        results = []
        for encoded_map in get_encoded_maps(scene, mode):
            builder = create_candidate_builder(scene, encoded_map, mode)
            scope = _create_search_scope(scene, encoded_map.cloud, builder.object_ids, viewpoint, region, names)
            output = encoded_map.model.score_instances(encoded_map.merged_tiles[mode], query, scope)
            results.append(build_result(command, output, builder.build_candidate, scene.doubts, self.min_confidence))
        return results[0] if len(results) == 1 else _ensemble_results(results, builder)

    @torch.inference_mode()
    def ground_object(self, scene: Scene, object_id: int, mode: Mode | None = None) -> Result:
        """Returns the object with that `candidate.id` as this scene has it, or `not_found`."""
        mode = self._select_mode(mode)
        self._check_scene(scene)
        match = find_proposal(scene, _validate_object_id(object_id), mode)
        if match is None:
            return Result(Status.NOT_FOUND, f"no object in this map has the id {object_id}")
        proposal, builder = match
        if mode == "mask" and not proposal.masks:
            return Result(Status.NOT_FOUND, f'the object {object_id} has no mask in this map; use the mode "box"')
        output = GroundingOutput([proposal], np.ones(1))
        return build_result(Command(Intent.FIND), output, builder.build_candidate, scene.doubts, self.min_confidence)

    def name_object(self, scene: Scene, name: str, object_id: int | None = None, region: Region | None = None) -> None:
        """Gives one object of the scene, or a region in its frame, a name. It replaces what the name meant before."""
        self._check_scene(scene)
        if (object_id is None) == (region is None):
            raise InputError("pass exactly one of object_id and region")
        tracks = get_tracks(scene)
        if tracks is None:
            raise InputError(NO_OBJECTS_MESSAGE)
        if object_id is not None:
            if _validate_object_id(object_id) not in tracks.visible_indices:
                raise InputError(f"no object in this map has the id {object_id}")
            self._names.add_name(name, tracks, int(object_id))
        elif isinstance(region, Region) and np.isfinite(region.radius):
            self._names.add_name(name, tracks, region)
        else:
            raise InputError(f"region must be a Region with a finite radius, not {region!r}")

    def remove_name(self, name: str) -> None:
        """Raises InputError if there is no such name."""
        self._names.remove_name(name)

    def resolve_names(self, scene: Scene) -> Mapping[str, int | Region | None]:
        """Returns each normalised name's object id, or region in the scene's frame, or None if the map lacks it."""
        self._check_scene(scene)
        return self._names.resolve_names(get_tracks(scene))

    @torch.inference_mode()
    def parse_intent(self, sentence: str) -> Intent:
        """Returns what `result.intent` would be, without a map."""
        query = self._encode_query(sentence, self.modes[-1], normalize=True)
        return Intent.NONE if query is None else self._models[self.modes[-1]].get_command(query).intent

    def is_request(self, sentence: str) -> bool:
        """Returns False where `ground` would give `no_request`, whatever the map."""
        return self.parse_intent(sentence) == Intent.FIND

    def warm_up(self) -> None:
        """Compiles or loads every kernel now, so that no later call waits for that."""
        sample = read_cloud(SAMPLE_MAP).points
        corner = sample.select_indices(np.flatnonzero((sample.xyz[:, :2] < 2).all(1)))
        for dtype in (np.float32, np.float64):
            scene = self.encode(corner.xyz.astype(dtype), corner.rgb, up="z", units="m", update_names=False)
            for mode in self.modes:
                for candidate in self.ground(scene, "the chair", mode).candidates[:1]:
                    scene.find_approach_pose(candidate)
            find_points_inside(scene.xyz, np.zeros((2, 3)))

    def config(self, mode: Mode) -> ModelConfig:
        """Returns the config of that mode's weights."""
        return self._models[mode].config

    def _validate_cloud(
        self, points: Points, up: Up | Literal["auto"], units: Units | Literal["auto"]
    ) -> ValidatedCloud:
        scoring_model = max(self._models.values(), key=lambda model: model.tile_scorer is not None)
        return validate_cloud(points, up, units, scoring_model.tiling, scoring_model.tile_scorer)

    def _build_scene(self, points: Points, validated: ValidatedCloud | None, previous: Scene | None) -> Scene:
        points = validated.cloud.points if validated else points
        encoded_maps = self._encode_maps(points, validated, previous)
        encoded_maps, tracks = track_objects(self._tracker, encoded_maps, get_tracks(previous) if previous else None)
        if validated is None:
            return Scene(points.xyz, np.eye(3), None, (), False, encoded_maps, tracks)
        return Scene(
            points.xyz, validated.up_rotation, validated.sensor_viewpoint, validated.doubts, True, encoded_maps, tracks
        )

    def _encode_maps(
        self, points: Points, validated: ValidatedCloud | None, previous: Scene | None
    ) -> dict[Mode, list[EncodedMap]]:
        """Modes that share a model share its pass over the map. Only the mask mode uses the further rotations."""
        encoded_maps: dict[Mode, list[EncodedMap]] = {mode: [] for mode in self.modes}
        for model in dict.fromkeys(self._models.values()):
            for rotation_index in range(self.rotations):
                modes = [
                    mode
                    for mode in self.modes
                    if self._models[mode] is model and (mode == "mask" or rotation_index == 0)
                ]
                if not modes:
                    continue
                previous_map = get_encoded_maps(previous, modes[0])[rotation_index] if previous else None
                yaw = 2 * np.pi * rotation_index / self.rotations
                if validated is None:
                    cloud = wrap_as_single_tile(points, yaw)
                else:
                    previous_cloud = previous_map.cloud if previous_map else None
                    cloud = preprocess_cloud(validated.cloud, validated.up, model.tiling, previous_cloud, yaw)
                encoded_map = encode_map(model, modes, cloud, points.superpoints, previous_map, validated is not None)
                for mode in modes:
                    encoded_maps[mode].append(encoded_map)
        return encoded_maps

    def _encode_query(self, sentence: str, mode: Mode, normalize: bool, context: Context = NO_CONTEXT) -> Any | None:
        text = normalize_sentence(sentence)
        return self._models[mode].encode_query(text, normalize, context) if text else None

    def _select_mode(self, mode: Mode | None) -> Mode:
        mode = mode or self.modes[-1]
        if mode not in self.modes:
            raise InputError(f"mode must be one of those loaded, {' or '.join(self.modes)}, not {mode!r}")
        return mode

    def _check_scene(self, scene: Scene) -> None:
        if not self._is_own_scene(scene):
            raise InputError("the scene must come from this Grounder's encode()")

    def _is_own_scene(self, scene: Scene | None) -> bool:
        def has_own_map(scene: Scene, mode: Mode, model: GroundingModel[Any, Any]) -> bool:
            return any(encoded_map.model is model for encoded_map in get_encoded_maps(scene, mode))

        return isinstance(scene, Scene) and all(has_own_map(scene, mode, model) for mode, model in self._models.items())


def _validate_object_id(object_id: object) -> int:
    if not isinstance(object_id, Integral) or isinstance(object_id, bool):
        raise InputError(f"object_id must be an integer, as `candidate.id` is, not {object_id!r}")
    return int(object_id)


def _create_search_scope(
    scene: Scene,
    cloud: PreprocessedCloud,
    object_ids: Mapping[int, int],
    viewpoint: Viewpoint | None,
    region: Region | None,
    names: Mapping[str, int | Region | None],
) -> SearchScope:
    """Transforms the viewpoint and all regions from the scene's frame to that of `cloud`."""
    images = get_images(scene)
    return SearchScope(
        viewpoint and cloud.transform_viewpoint(viewpoint),
        region and cloud.transform_region(region),
        object_ids,
        {name: cloud.transform_region(value) for name, value in names.items() if isinstance(value, Region)},
        images.matcher if images else None,
    )


def _ensemble_results(results: list[Result], builder: CandidateBuilder) -> Result:
    """Returns the result whose mask agrees best with the other rotations', with their majority as that mask."""
    results_with_candidates = [result for result in results if result.candidates]
    if not results_with_candidates:
        return results[0]
    reference_index, point_indices = vote_on_masks([result.candidates[0].indices for result in results_with_candidates])
    reference = results_with_candidates[reference_index]
    best, *others = reference.candidates
    voted = builder.build_mask_candidate(point_indices, best.score, best.label, best.id)
    return replace(reference, candidates=[voted, *others])
