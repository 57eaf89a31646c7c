"""The part of a model's config that all families share. The defaults are the papers'."""

from typing import Literal

from pydantic import Field

from vg3d_ros.schema import StrictModel

TextNormalization = Literal["raw", "scanrefer", "nr3d", "sr3d"]


class UNetConfig(StrictModel):
    kind: Literal["unet"] = "unet"
    in_channels: int = 6
    channels: tuple[int, ...] = (32, 64, 96, 128, 160, 192, 224)
    blocks: int | tuple[int, ...] = (
        2  # residual blocks in the encoder and again in the decoder: for all levels, or each
    )


class ResNetConfig(StrictModel):
    kind: Literal["resnet"] = "resnet"
    in_channels: int = 6
    channels: tuple[int, ...] = (64, 128, 128, 128)
    blocks: tuple[int, ...] = (3, 4, 6, 3)


class TextConfig(StrictModel):
    name: str  # on the Hugging Face hub
    revision: str
    layers: tuple[int, ...] = (-1,)  # the hidden states that are concatenated into a token's features


class ModelConfig(StrictModel):
    """Each family has a subclass, which fixes `family` and adds its heads."""

    format_version: Literal[2] = 2
    family: str
    voxel_size: float  # metres
    classes: tuple[str, ...] = ()
    background_class_count: int = 0  # the first classes, such as wall and floor, which are not instances
    backbone: UNetConfig | ResNetConfig = Field(discriminator="kind")
    text: TextConfig
    text_normalization: TextNormalization = "raw"  # of the sentences that the weights were trained on

    @property
    def requires_viewpoint(self) -> bool:
        """Whether the weights were trained with a camera position for every sentence."""
        return False
