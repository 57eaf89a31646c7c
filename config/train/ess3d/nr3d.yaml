format_version: 2
extends: scanrefer.yaml
data: {name: nr3d}
model: {text_normalization: nr3d}
grounding: {lr_milestones: [151]}
