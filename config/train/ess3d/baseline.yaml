# ESS3D-B: neither pruning nor completion
format_version: 2
extends: scanrefer.yaml
model: {box: {upsampling: concatenation, additions: [pruning-aware, pruning-aware]}}
