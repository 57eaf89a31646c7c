format_version: 1
voxeliser: mean
cell: 0.1
classes: [wall, chair, table, sofa]
structure: 1
backbone:
  kind: unet
  inputs: 6
  widths: [4, 4]
  blocks: 1
text:
  name: sentence-transformers/all-MiniLM-L6-v2
  revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  layers: [-1]
spelling: raw
box: null
mask:
  segmenter:
    semantic_widths: [8]
    heat_widths: [8]
    feature_widths: [8]
    embedding: 4
    generator_width: 4
    radius: 0.3
    most_candidates: 30
    linkage: single
    merge_reach: null
    vote_reach: null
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
reasoner: null
