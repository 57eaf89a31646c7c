# Attention without pruning
format_version: 2
extends: scanrefer.yaml
model: {box: {upsampling: attention, additions: [pruning-aware, pruning-aware]}}
