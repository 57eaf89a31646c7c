# The recipe of the bundled weights: vg3d train config/train/bundled.yaml
scans: 4000
furniture: /usr/share/sweethome3d/furniture  # apt install sweethome3d-furniture; null for procedural furniture alone

model:
  voxeliser: surface
  cell: 0.05
  backbone: {kind: unet, inputs: 16, widths: [32, 64, 96, 128, 128], blocks: [1, 2, 2, 1, 1]}
  text:
    name: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    layers: [0, 6]
  reasoner: {width: 128, layers: 2}
  mask:
    segmenter:
      semantic_widths: [64]
      heat_widths: [32]
      feature_widths: [32]
      generator_width: 64
      radius: 0.2
      most_candidates: 350
      linkage: average
      merge_reach: 1.5
      vote_reach: 0.8
      least_points: 6
    fusion: {width: 64, feed_forward: 128, word_layers: 1, stage_layers: 1, dropout: 0}
  box:
    width: 64
    heads: 4
    layers: 1
    dropout: 0
    keep_above: [0.3, 0.3]
    most_kept: [24, 24]
    generative: false
    completion_candidates: 128
    completion_self_attention: false

perception: {steps: 40000, rate: 0.003, cool_down: 0.3, voxels: 30000}
grounding: {steps: 16500, rate: 0.003, cool_down: 0.45, weight_decay: 0.02, scans: 900, rooms: 4, sentences: 12}
