# The full pruning, with farthest-point sampling
format_version: 2
extends: scanrefer.yaml
model: {box: {upsampling: sampled pruning}}
