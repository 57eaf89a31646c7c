# The recipe of the bundled weights: vg3d train config/train/bundled.yaml
format_version: 2
scan_count: 4000
asset_directory: /usr/share/sweethome3d/furniture  # apt install sweethome3d-furniture; null for procedural shapes only

model:
  voxel_size: 0.05
  backbone: {kind: unet, in_channels: 16, channels: [32, 64, 96, 128, 128], blocks: [1, 2, 2, 1, 1]}
  text:
    name: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    layers: [0, 6]
  query_parser: {hidden_dim: 128, layers: 2}
  mask:
    segmenter:
      semantic_channels: [64]
      heatmap_channels: [32]
      feature_channels: [32]
      generator_hidden_dim: 64
      radius: 0.2
      max_candidates: 350
      linkage: average
      merge_radius: 1.5
      vote_radius: 0.8
      min_instance_points: 6
    fusion: {hidden_dim: 64, feedforward_dim: 128, word_layers: 1, stage_layers: 1, dropout: 0}
  box:
    hidden_dim: 64
    heads: 4
    layers: 1
    dropout: 0
    pruning_thresholds: [0.3, 0.3]
    max_kept_voxels: [24, 24]
    generative: false
    completion_candidates: 128
    completion_self_attention: false

perception:
  steps: 40000
  learning_rate: 0.003
  decay_fraction: 0.3
  voxels_per_batch: 30000
grounding:
  steps: 16500
  learning_rate: 0.003
  decay_fraction: 0.45
  weight_decay: 0.02
  scan_count: 900
  scenes_per_batch: 4
  queries_per_scene: 12
