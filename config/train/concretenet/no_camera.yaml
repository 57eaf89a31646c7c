# Without the global camera token
format_version: 2
extends: scanrefer.yaml
model: {mask: {fusion: {camera: none}}}
