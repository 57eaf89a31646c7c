# Full addition, instead of completion
format_version: 2
extends: scanrefer.yaml
model: {box: {additions: [full, full]}}
