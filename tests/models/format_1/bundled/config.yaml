format_version: 1
voxeliser: surface
cell: 0.05
classes: [wall, chair, table, sofa]
structure: 1
backbone:
  kind: unet
  inputs: 16
  widths: [4, 4, 4, 4]
  blocks: 1
text:
  name: sentence-transformers/all-MiniLM-L6-v2
  revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  layers: [-1]
spelling: raw
box:
  width: 8
  heads: 1
  layers: 1
  dropout: 0.1
  keep_above: [0.7, 0.3]
  most_kept: [8, 8]
  generative: false
  completion_candidates: 64
  completion_self_attention: true
  complete_above: 0.15
  upsampling: pruning
  additions: [pruning-aware, completion]
  most_attended: [320, 3200]
  most_generated:
  - [4000, 4000]
  - [1200, 3999]
mask:
  segmenter:
    semantic_widths: [8]
    heat_widths: [8]
    feature_widths: [8]
    embedding: 4
    generator_width: 4
    radius: 0.3
    most_candidates: 30
    linkage: average
    merge_reach: null
    vote_reach: 0.8
    least_points: 5
  fusion:
    width: 8
    heads: 1
    feed_forward: 8
    word_layers: 1
    stage_layers: 1
    radii: [1.0, 100.0]
    camera: learned
    dropout: 0.1
reasoner:
  width: 8
  layers: 1
  attributes: [big, red]
  relations: [near]
