# Completion at both levels
format_version: 2
extends: scanrefer.yaml
model: {box: {additions: [completion, completion]}}
