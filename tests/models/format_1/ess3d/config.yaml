format_version: 1
voxeliser: first
cell: 0.02
classes: []
structure: 0
backbone:
  kind: resnet
  inputs: 6
  widths: [4, 8, 8, 8]
  blocks: [1, 1, 1, 1]
text:
  name: sentence-transformers/all-MiniLM-L6-v2
  revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  layers: [-1]
spelling: scanrefer
box:
  width: 8
  heads: 1
  layers: 1
  dropout: 0.1
  keep_above: [0.7, 0.3]
  most_kept: null
  generative: true
  completion_candidates: 64
  completion_self_attention: true
  complete_above: 0.15
  upsampling: sampled pruning
  additions: [pruning-aware, completion]
  most_attended: [320, 3200]
  most_generated:
  - [4000, 4000]
  - [1200, 3999]
mask: null
reasoner: null
