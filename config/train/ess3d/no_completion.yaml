# Pruning without completion
format_version: 2
extends: scanrefer.yaml
model: {box: {additions: [pruning-aware, pruning-aware]}}
