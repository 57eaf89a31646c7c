"""Converts checkpoints in the layout of the papers' authors."""

import argparse
import collections
import logging
import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from vg3d_ros.errors import InputError
from vg3d_ros.models.base import GroundingModel
from vg3d_ros.models.concretenet.config import PAPER_CONFIG as CONCRETENET_CONFIG
from vg3d_ros.models.config import ModelConfig
from vg3d_ros.models.ess3d.config import PAPER_CONFIG as ESS3D_CONFIG
from vg3d_ros.models.hub import download_hub_file
from vg3d_ros.sparse.layers import SparseConv

CHECKPOINT_ALIASES = ("tsp3d-scanrefer", "tsp3d-nr3d", "tsp3d-sr3d")
Substitution = tuple[str, str | Callable[[re.Match[str]], str]]


def _format_unet_level(match: re.Match[str]) -> str:
    part = {"encoders": "blocks.block", "decoders": "blocks_tail.block", "downs": "conv.", "ups": "deconv."}[match[1]]
    return "visual_backbone." + "unet." * (int(match[2]) + 1) + part


# These substitutions, in order, turn each of our state keys into the authors'.
KEY_SUBSTITUTIONS: dict[str, list[Substitution]] = {
    "ess3d": [
        (r"^backbone\.stem\.(conv|norm)", r"vision_backbone.\g<1>1"),
        (r"^backbone\.groups\.(\d)", lambda match: f"vision_backbone.layer{int(match[1]) + 1}"),
        (r"first\.(conv|norm)", r"\g<1>1"),
        (r"second\.(conv|norm)", r"\g<1>2"),
        ("shortcut", "downsample"),
        (r"^box\.decoder\.project", "text_projector"),
        (r"^box\.decoder", "head"),
        ("position_embedding", "pos_embed.position_embedding_head"),
        (r"scene\.encoder", "keep_trans.1"),
        (r"target\.encoder", "keep_trans.0"),
        (r"completion\.encoder", "com_trans"),
        (r"scene\.pruning_head", "keep_conv.1"),
        (r"target\.pruning_head", "keep_conv.0"),
        (r"completion\.completion_head", "com_cls"),
        (r"scene\.lateral", "lateral_block_2"),
        (r"target\.lateral", "lateral_block_1"),
        (r"refine\.0", "lateral_block_0"),
        (r"scene\.upsample", "up_block_2"),
        (r"target\.upsample", "up_block_1"),
        (r"refine\.1", "out_block_0"),
        ("objectness", "cls_conv"),
        ("regress", "bbox_conv"),
        (r"(block_\d|downsample)\.conv", r"\1.0"),
        (r"(block_\d|downsample)\.norm", r"\1.1"),
        (r"(conv\d?|(?:block_\d|downsample)\.0|keep_conv\.\d)\.weight$", r"\1.kernel"),
        (r"(self_attention)\.attention", r"\1.self_attn"),
        (r"(self_attention)\.norm", r"\1.norm1"),
        ("voxel_self_attention", "self_attention_visual"),
        ("token_self_attention", "self_attention_lang"),
        (r"token_cross_attention\.attention", "cross_layer.cross_lv"),
        (r"token_cross_attention\.norm", "cross_layer.norm_lv"),
        (r"voxel_cross_attention\.attention", "cross_layer.cross_vl"),
        (r"voxel_cross_attention\.norm", "cross_layer.norm_vl"),
        (r"token_mlp\.layers", "cross_layer.ffn_lv"),
        (r"token_mlp\.norm", "cross_layer.norm_lv2"),
        (r"voxel_mlp\.layers", "cross_layer.ffn_vl"),
        (r"voxel_mlp\.norm", "cross_layer.norm_vl2"),
    ],
    "concretenet": [
        (r"first\.norm\.bn", "conv_branch.0"),
        (r"first\.conv", "conv_branch.2"),
        (r"second\.norm\.bn", "conv_branch.3"),
        (r"second\.conv", "conv_branch.5"),
        ("shortcut", "i_branch.0"),
        (r"(\d)\.norm\.bn", r"\1.0"),
        (r"(\d)\.conv\.", r"\1.2."),
        (r"^backbone\.stem", "visual_backbone.conv"),
        (r"^backbone\.(\w+)\.(\d)\.", _format_unet_level),
        (r"^mask\.segmenter", "visual_backbone"),
        (r"\.norm\.bn", ".bnrelu.0"),
        (r"\.(semantic|offset|heatmap|kernel|mask)\.", r".\1_branch."),
        (r"merging\.score", "aggregation_branch"),
        (r"dynamic\.generator", "weight_generator"),
        (r"^mask\.fusion\.project_words", "verbal_backbone.match"),
        (r"^mask\.fusion", "fusion_module"),
        ("project_instances", "match.0"),
        ("word_layers", "encoder.layers"),
        (r"stages\.(\d)", r"decoder.\1.layers"),
        ("camera_token", "camera_embedding.weight"),
        (r"\.fuse\.", ".fuse_visual."),
        ("select", "classification_head"),
        ("locate_camera", "fuse_camera"),
    ],
}


def download_checkpoint(alias: str) -> Path:
    logging.getLogger("vg3d").warning("%s is the work of ESS3D's authors, and is for non-commercial use only", alias)
    return download_hub_file("gwx22/TSP3D", f"ckpt_{alias.removeprefix('tsp3d-')}.pth", "main")


def read_checkpoint(path: Path) -> tuple[ModelConfig, dict[str, Tensor]]:
    """Returns the paper's config, and the tensors under the authors' keys. No pickled code is run."""
    try:
        with torch.serialization.safe_globals([argparse.Namespace, collections.Counter]):
            content = torch.load(path, "cpu", weights_only=True)
        state = {key.removeprefix("module."): tensor for key, tensor in content["model"].items()}
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError) as error:
        raise InputError(f"{path} is not a checkpoint of ESS3D or ConcreteNet: {error}") from error
    if not any(key.startswith("vision_backbone.") for key in state):
        return CONCRETENET_CONFIG, state
    dataset_name = next((name for name in ("nr3d", "sr3d") if name in path.name.lower()), "scanrefer")
    return ESS3D_CONFIG.model_copy(update={"text_normalization": dataset_name}), state


def convert_state(original_state: dict[str, Tensor], model: GroundingModel[Any, Any]) -> dict[str, Tensor]:
    """Returns the state dict of the model's network, filled from the authors' tensors."""
    family = model.config.family
    state = model.network.state_dict()
    kernel_sizes = {
        f"{name}.weight": module.kernel_size
        for name, module in model.network.named_modules()
        if isinstance(module, SparseConv)
    }
    for key, tensor in state.items():
        if key.endswith("num_batches_tracked"):
            continue
        original_key = map_state_key(key, family)
        if original_key not in original_state:
            raise InputError(f"the checkpoint lacks the tensor {original_key}")
        state[key] = _convert_weight_layout(
            original_key, original_state[original_key], tensor.shape, kernel_sizes.get(key), family
        )
    return state


def map_state_key(key: str, family: str) -> str:
    for pattern, replacement in KEY_SUBSTITUTIONS[family]:
        key = re.sub(pattern, replacement, key)
    return key


def _convert_weight_layout(key: str, tensor: Tensor, shape: torch.Size, kernel_size: int | None, family: str) -> Tensor:
    """ESS3D's sparse kernels are MinkowskiEngine's, with x varying fastest, and ConcreteNet's are spconv's."""
    is_minkowski = family == "ess3d"
    is_transposed_linear = kernel_size is None and key.endswith("kernel")
    if kernel_size is None:
        expected_shape = tuple(shape[::-1] if is_transposed_linear else shape)
    elif is_minkowski:
        expected_shape = (kernel_size**3, shape[0] // kernel_size**3, shape[1])
    else:
        expected_shape = (shape[1], *[kernel_size] * 3, shape[0] // kernel_size**3)
    if [size for size in tensor.shape if size != 1] != [size for size in expected_shape if size != 1]:
        raise InputError(f"the checkpoint's {key} has the shape {tuple(tensor.shape)}, not {expected_shape}")
    if is_transposed_linear:
        tensor = tensor.T
    elif kernel_size in (2, 3):  # spconv reads a pointwise (out, 1, 1, 1, in) as (in, out), without transposing
        tensor = tensor.reshape(3, 3, 3, -1).transpose(0, 2) if is_minkowski else tensor.movedim(0, -1)
    return tensor.reshape(shape)
