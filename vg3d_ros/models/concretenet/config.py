"""ConcreteNet's config. The defaults are the paper's."""

from typing import Literal

from vg3d_ros.models.config import ModelConfig, TextConfig, UNetConfig
from vg3d_ros.schema import StrictModel

SCANNET_CLASSES = (
    "wall", "floor", "cabinet", "bed", "chair", "sofa", "table", "door", "window", "bookshelf", "picture", "counter",
    "desk", "curtain", "refrigerator", "shower curtain", "toilet", "sink", "bathtub", "other furniture",
)  # fmt: skip


class SegmenterConfig(StrictModel):
    semantic_channels: tuple[int, ...] = (32, 32)
    heatmap_channels: tuple[int, ...] = (32, 32)
    feature_channels: tuple[int, ...] = (32, 32, 32)
    embedding_dim: int = 16
    generator_hidden_dim: int = 16
    radius: float = 0.3  # metres, of a candidate's support; its context has twice that
    max_candidates: int = 150
    linkage: Literal["single", "average"] = "single"  # with single linkage, one wrong link joins two objects
    merge_radius: float | None = None  # metres; candidates that are further apart are not compared
    min_instance_points: int = 100  # exclusive


class FusionConfig(StrictModel):
    hidden_dim: int = 128
    heads: int = 4
    feedforward_dim: int = 2048
    word_layers: int = 2
    stage_layers: int = 2
    radii: tuple[float, ...] = (1.0, 2.5, 100.0)  # metres, of each stage's attention mask
    camera: Literal["none", "learned", "input"] = "learned"  # the global camera token
    dropout: float = 0.1


class MaskConfig(StrictModel):
    segmenter: SegmenterConfig = SegmenterConfig()
    fusion: FusionConfig = FusionConfig()


class ConcreteNetConfig(ModelConfig):
    family: Literal["concretenet"] = "concretenet"
    mask: MaskConfig = MaskConfig()

    @property
    def requires_viewpoint(self) -> bool:
        return self.mask.fusion.camera == "input"


PAPER_CONFIG = ConcreteNetConfig(
    voxel_size=0.02,
    classes=SCANNET_CLASSES,
    background_class_count=2,
    backbone=UNetConfig(),
    text=TextConfig(
        name="sentence-transformers/all-mpnet-base-v2", revision="e8c3b32edf5434bc2275fc9bab85f82640a19130"
    ),
)
