format_version: 2
extends: scanrefer.yaml
data: {name: sr3d}
model: {text_normalization: sr3d}
grounding: {lr_milestones: [31, 41]}
