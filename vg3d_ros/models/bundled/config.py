"""The bundled family's config."""

from typing import Literal

from vg3d_ros.models.concretenet.config import FusionConfig, SegmenterConfig
from vg3d_ros.models.config import ModelConfig
from vg3d_ros.models.ess3d.config import BoxConfig
from vg3d_ros.schema import StrictModel


class QueryParserConfig(StrictModel):
    hidden_dim: int = 128
    layers: int = 2
    attributes: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()


class VoteSegmenterConfig(SegmenterConfig):
    vote_radius: float  # metres; a mask holds only points whose votes are this close to one of its seeds


class RerankerConfig(StrictModel):
    segmenter: VoteSegmenterConfig
    fusion: FusionConfig = FusionConfig()


class BundledConfig(ModelConfig):
    family: Literal["bundled"] = "bundled"
    query_parser: QueryParserConfig = QueryParserConfig()
    box: BoxConfig = BoxConfig()
    mask: RerankerConfig
