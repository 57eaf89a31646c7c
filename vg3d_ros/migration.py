"""The migration of stored names from format version 1 to 2."""

import re
from typing import Any

FAMILY_BY_VOXELIZER = {"surface": "bundled", "first": "ess3d", "mean": "concretenet"}
UNUSED_SECTIONS = {"bundled": (), "ess3d": ("mask", "query_parser"), "concretenet": ("box", "query_parser")}

# From a key's dotted path in format 1 to its name in format 2.
MODEL_CONFIG_KEYS = {
    "voxeliser": "family",
    "cell": "voxel_size",
    "structure": "background_class_count",
    "spelling": "text_normalization",
    "backbone.inputs": "in_channels",
    "backbone.widths": "channels",
    "reasoner": "query_parser",
    "reasoner.width": "hidden_dim",
    "box.width": "hidden_dim",
    "box.keep_above": "pruning_thresholds",
    "box.complete_above": "completion_threshold",
    "box.most_kept": "max_kept_voxels",
    "box.most_attended": "max_attention_voxels",
    "box.most_generated": "generated_voxel_ranges",
    "mask.segmenter.semantic_widths": "semantic_channels",
    "mask.segmenter.heat_widths": "heatmap_channels",
    "mask.segmenter.feature_widths": "feature_channels",
    "mask.segmenter.embedding": "embedding_dim",
    "mask.segmenter.generator_width": "generator_hidden_dim",
    "mask.segmenter.most_candidates": "max_candidates",
    "mask.segmenter.merge_reach": "merge_radius",
    "mask.segmenter.vote_reach": "vote_radius",
    "mask.segmenter.least_points": "min_instance_points",
    "mask.fusion.width": "hidden_dim",
    "mask.fusion.feed_forward": "feedforward_dim",
}

STAGE_KEYS = {
    "rate": "learning_rate",
    "clip": "max_grad_norm",
    "accumulate": "gradient_accumulation_steps",
    "save_every": "checkpoint_interval",
    "warm_up": "warmup_steps",
    "cool_down": "decay_fraction",
    "batch": "batch_size",
    "drops": "lr_milestones",
    "cosine_after": "cosine_start_epoch",
    "voxels": "voxels_per_batch",
    "replays": "replay_count",
    "scans": "scan_count",
    "rooms": "scenes_per_batch",
    "sentences": "queries_per_scene",
    "instances": "max_instances",
    "candidates_after": "candidate_loss_start_epoch",
    "masks_after": "mask_loss_start_epoch",
    "contrastive": "use_contrastive_loss",
    "every_instance": "supervise_unmatched_instances",
}
RECIPE_KEYS = {
    "scans": "scan_count",
    "furniture": "asset_directory",
    "site": "custom_data_directory",
    "prompts": "prompts_per_scan",
    "data.rooms": "scan_count",
    **{f"{stage}.{key}": name for stage in ("perception", "grounding") for key, name in STAGE_KEYS.items()},
}

# Regular expressions, applied in order. None matches a name of format 2.
TENSOR_NAMES = {
    r"^reader\.narrow\.": "reader.bottleneck.",
    r"^reader\.local\.": "reader.local_convs.",
    r"^reader\.tags\.": "reader.tag_head.",
    r"^reader\.intent\.": "reader.intent_head.",
    r"^reader\.names\.": "reader.name_head.",
    r"^reader\.": "query_parser.",
    r"^reasoner\.accepts$": "relation_scorer.name_class_logits",
    r"^reasoner\.doubt$": "relation_scorer.relation_noise_logits",
    r"^reasoner\.genuine\.": "relation_scorer.objectness_mlp.",
    r"^reasoner\.attributes\.": "relation_scorer.attribute_mlp.",
    r"^reasoner\.relations\.": "relation_scorer.relation_mlp.",
    r"^reasoner\.present\.": "relation_scorer.presence_mlp.",
    r"^mask\.segmenter\.heat\.": "mask.segmenter.heatmap.",
    r"^box\.survey\.": "box.detection_head.",
    r"^box\.adapt\.": "box.adapters.",
    r"^box\.embed_guess\.": "box.embed_box_prior.",
    r"^box\.embed_cues\.": "box.embed_score_features.",
    r"^box\.network\.": "box.decoder.",
    r"\.place\.": ".position_embedding.",
    r"\.wanted\.": ".completion_head.",
    r"\.removal\.": ".pruning_head.",
    r"\.scout\.": ".sampled_encoder.",
    r"\.among_voxels\.": ".voxel_self_attention.",
    r"\.among_words\.": ".token_self_attention.",
    r"\.words_to_voxels\.": ".token_cross_attention.",
    r"\.voxels_to_words\.": ".voxel_cross_attention.",
    r"\.word_mlp\.": ".token_mlp.",
    r"\.attend\.": ".attention.",
}


def migrate_model_config(content: dict[str, Any], family: str | None = None) -> dict[str, Any]:
    """Takes a model config of format 1, which may be partial. `family` is for one that names no voxelizer."""
    config = rename_keys(content, MODEL_CONFIG_KEYS)
    config.pop("format_version", None)
    if "family" in config:
        family = config["family"] = FAMILY_BY_VOXELIZER.get(str(config["family"]), config["family"])
    for section in UNUSED_SECTIONS.get(str(family), ()):
        config.pop(section, None)
    segmenter = (config.get("mask") or {}).get("segmenter") or {}
    if segmenter.get("vote_radius") is None:  # only the bundled family has the key
        segmenter.pop("vote_radius", None)
    return config


def migrate_recipe(content: dict[str, Any], family: str) -> dict[str, Any]:
    """Takes one recipe file of format 1, which may be partial."""
    recipe = rename_keys(content, RECIPE_KEYS)
    if isinstance(recipe.get("model"), dict):
        recipe["model"] = migrate_model_config(recipe["model"], family)
    return recipe


def migrate_tensor_name(name: str) -> str:
    for pattern, replacement in TENSOR_NAMES.items():
        name = re.sub(pattern, replacement, name)
    return name


def rename_keys(content: dict[str, Any], new_names: dict[str, str], prefix: str = "") -> dict[str, Any]:
    """Returns a copy of nested dictionaries, with the keys at the dotted paths in `new_names` renamed."""
    return {
        new_names.get(f"{prefix}{key}", key): rename_keys(value, new_names, f"{prefix}{key}.")
        if isinstance(value, dict)
        else value
        for key, value in content.items()
    }
