# Completion at the middle level, instead of the finest
format_version: 2
extends: scanrefer.yaml
model: {box: {additions: [completion, pruning-aware]}}
