"""ESS3D's config. The defaults are the paper's."""

from typing import Literal

from vg3d_ros.models.config import ModelConfig, ResNetConfig, TextConfig
from vg3d_ros.schema import StrictModel

Addition = Literal["pruning-aware", "full", "completion"]


class BoxConfig(StrictModel):
    hidden_dim: int = 128
    heads: int = 8
    layers: int = 2
    dropout: float = 0.1
    pruning_thresholds: tuple[float, float] = (0.7, 0.3)  # minimum keep probability at the scene and the target stage
    max_kept_voxels: tuple[int, int] | None = None
    generative: bool = True  # whether upsampling also creates voxels that the scan lacks
    completion_candidates: int = 2400
    completion_self_attention: bool = True
    completion_threshold: float = 0.15
    upsampling: Literal["pruning", "sampled pruning", "attention", "concatenation"] = "pruning"
    additions: tuple[Addition, Addition] = ("pruning-aware", "completion")  # at the middle and the fine level
    # For training without max_kept_voxels: how many voxels of a sample each stage sees, and the range it passes on.
    max_attention_voxels: tuple[int, int] = (320, 3200)
    generated_voxel_ranges: tuple[tuple[int, int], tuple[int, int]] = ((4000, 4000), (1200, 3999))


class Ess3dConfig(ModelConfig):
    family: Literal["ess3d"] = "ess3d"
    box: BoxConfig = BoxConfig()


PAPER_CONFIG = Ess3dConfig(
    voxel_size=0.01,
    backbone=ResNetConfig(),
    text=TextConfig(name="FacebookAI/roberta-base", revision="e2da8e2f811d1448a5b465c236feacd80ffbac7b"),
    text_normalization="scanrefer",
)
