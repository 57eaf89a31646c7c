"""The interface of a model family: encode a tile, merge tiles, encode a query, score instances."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
import torch
from torch import nn

from vg3d_ros.cloud.points import Points
from vg3d_ros.geometry.overlap import compute_iou_nms_mask
from vg3d_ros.language.command import Command
from vg3d_ros.language.references import NO_CONTEXT, Context
from vg3d_ros.models.backbones.resnet import ResNet
from vg3d_ros.models.backbones.unet import UNet
from vg3d_ros.models.config import ModelConfig, UNetConfig
from vg3d_ros.models.text import TextEncoder, TokenFeatures
from vg3d_ros.models.text_normalization import normalize_query
from vg3d_ros.options import Mode
from vg3d_ros.preprocessing.plausibility import TileScorer
from vg3d_ros.preprocessing.tiling import Tile, TilingConfig
from vg3d_ros.result import Intent, Region, Viewpoint

MAX_PROPOSAL_COUNT = 20  # after NMS
DEFAULT_MIN_SCORE_RATIO = 3.0
SCANNET_TILING = TilingConfig(max_untiled_width=9.6, core_width=6.4, margin=1.2, has_tabletop_tiles=False)
NO_ABSENCE_CHECK = "these weights cannot tell whether the object is absent"
NO_VIEWPOINT_INPUT = "they ignore the viewpoint"


@dataclass(frozen=True, eq=False)
class TileMask:
    tile: Tile
    indices: np.ndarray  # into the tile's points


@dataclass(frozen=True, eq=False)
class Proposal:
    label: str
    bounds: np.ndarray  # (2, 3) in the map frame
    masks: tuple[TileMask, ...] = ()  # one for each tile that sees a part of the instance; none for a box
    instance_index: int | None = None  # into the map's instances, if the family has one list of them


@dataclass(frozen=True, eq=False)
class InstanceEstimates:
    """What a family knows of a map's K distinct instances without a query."""

    instance_indices: np.ndarray  # (K,) as in `Proposal.instance_index`
    bounds: np.ndarray  # (K, 2, 3) in the map frame
    colors: np.ndarray  # (K, 3) RGB from 0 to 1; NaN if unknown
    class_probabilities: np.ndarray  # (K, C) over the config's classes
    confidences: np.ndarray  # (K,) as the ranking uses them
    scores: np.ndarray  # (K,) as `list_instances` reports them


@dataclass(frozen=True, eq=False)
class GroundingOutput:
    proposals: Sequence[Proposal]
    scores: np.ndarray  # from 0 to 1 for each proposal, given that the described object is present
    presence_probability: float = 1.0
    has_match: bool = True  # false if the scores themselves show that nothing fits
    min_score_ratio: float = DEFAULT_MIN_SCORE_RATIO  # of the best proposal to the next, to break a tie
    states: np.ndarray | None = None  # (P, K) of the target's noun and conditions, if the family verifies them
    is_noun_known: bool = True
    is_noun_unconfirmed: bool = False  # whether only images could confirm the noun, and they neither do nor exclude it
    set_confidence: float = 1.0  # that every detection of the noun is right; plurals and ranks depend on that
    missing_inputs: tuple[str, ...] = ()  # what the query needs, and the map or the viewpoint does not provide
    limitations: tuple[str, ...] = ()  # what these weights cannot verify


class ImageEvidence(Protocol):
    """What camera frames show. Each array has a probability for each of `object_ids`, or NaN without a view."""

    def match_noun(self, noun: str, object_ids: Sequence[int]) -> np.ndarray | None:
        """Returns None if `noun` names nothing that an image of one object shows."""

    def match_attribute(self, detail: str, noun: str, object_ids: Sequence[int]) -> np.ndarray | None:
        """Returns None unless `detail` is a known material, pattern, shape or state."""

    def score_phrase(self, phrase: str, object_ids: Sequence[int]) -> np.ndarray:
        """Returns logits for ranking only: the best object has 0, however badly it fits."""

    def is_compound_noun(self, phrase: str) -> bool: ...

    def is_visual(self, detail: str) -> bool: ...

    def is_state(self, detail: str) -> bool: ...


@dataclass(frozen=True, eq=False)
class SearchScope:
    """A query's inputs besides its text, in the map frame."""

    viewpoint: Viewpoint | None = None
    region: Region | None = None  # instances outside it are dropped before scoring
    object_ids: Mapping[int, int] = field(default_factory=dict)  # by `Proposal.instance_index`
    named_regions: Mapping[str, Region] = field(default_factory=dict)
    images: ImageEvidence | None = None


class GroundingNetwork(nn.Module):
    """A family's learned parameters. The frozen text encoder is not among them."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.backbone = UNet(config.backbone) if isinstance(config.backbone, UNetConfig) else ResNet(config.backbone)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device


Config = TypeVar("Config", bound=ModelConfig)
Network = TypeVar("Network", bound=GroundingNetwork)


class GroundingModel(ABC, Generic[Config, Network]):
    """Tile features, merged tiles and encoded queries are opaque: callers only pass them back to the model."""

    modes: ClassVar[tuple[Mode, ...]]
    tiling: ClassVar[TilingConfig]
    accepts_superpoints: ClassVar[bool] = False
    uses_images: ClassVar[bool] = False

    def __init__(self, config: Config, text_encoder: TextEncoder) -> None:
        self.config = config
        self.text_encoder = text_encoder
        self.network = self.build_network()

    @abstractmethod
    def build_network(self) -> Network: ...

    @abstractmethod
    def encode_tile(self, points: Points, tile: Tile, modes: Collection[Mode], resample: bool) -> dict[Mode, Any]:
        """Does the work that needs no query, on the tile's points in the map frame.

        With `resample`, the points are first brought to the density that the weights were trained on.
        """

    def merge_tiles(self, tile_features: Sequence[Any], tiles: Sequence[Tile], mode: Mode) -> Any:
        """Combines that mode's features of all tiles."""
        return list(zip(tile_features, tiles, strict=True))

    def encode_query(self, sentence: str, normalize: bool = True, context: Context = NO_CONTEXT) -> Any:
        """Does the work that needs no map."""
        return self.encode_tokens(sentence, normalize)

    def get_command(self, query: Any) -> Command:
        """A family without a parser takes every sentence as a request for one object."""
        return Command(Intent.FIND)

    @abstractmethod
    def score_instances(self, merged_tiles: Any, query: Any, scope: SearchScope) -> GroundingOutput: ...

    def list_instances(self, merged_tiles: Any) -> list[tuple[Proposal, float]]:
        """Returns every instance with its confidence. Families that detect instances without a query override it."""
        raise NotImplementedError

    def describe_instances(self, merged_tiles: Any) -> InstanceEstimates | None:
        """Returns the instances to track, or None if the family detects none without a query."""
        return None

    def update_instances(self, merged_tiles: Any, estimates: InstanceEstimates) -> Any:
        """Returns the map with the smoothed `estimates`, if the family's ranking uses them."""
        return merged_tiles

    @property
    def tile_scorer(self) -> TileScorer | None:
        """Rates how recognisable a tile is without a query, if the family can."""
        return None

    def prepare_for_inference(self) -> None:
        self.text_encoder.optimize_for_inference()

    def encode_tokens(self, sentence: str, normalize: bool) -> TokenFeatures:
        text = normalize_query(sentence, self.config.text_normalization) if normalize else sentence
        return self.text_encoder(self.text_encoder.tokenize_sentences([text]))


def apply_nms(bounds: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Returns the indices in `order`, which is by descending score, that NMS on the (N, 2, 3) bounds keeps."""
    return order[compute_iou_nms_mask(bounds[order])][:MAX_PROPOSAL_COUNT]


def merge_tile_proposals(
    tile_proposals: Sequence[Sequence[tuple[Proposal, float]]], region: Region | None
) -> tuple[list[Proposal], np.ndarray]:
    """Takes each tile's proposals with their logits. Returns those in the region, without cross-tile duplicates."""
    entries = [
        (proposal, logit, tile_index)
        for tile_index, proposals in enumerate(tile_proposals)
        for proposal, logit in proposals
        if region is None or region.contains_points(proposal.bounds.mean(0))
    ]
    logits = np.array([logit for _, logit, _ in entries])
    order = np.argsort(-logits, kind="stable")
    if len({tile_index for _, _, tile_index in entries}) > 1:
        order = apply_nms(np.array([proposal.bounds for proposal, _, _ in entries]), order)
    return [entries[index][0] for index in order], logits[order]
