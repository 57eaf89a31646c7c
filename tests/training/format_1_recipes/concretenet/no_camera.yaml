# Without the global camera token
extends: scanrefer.yaml
model: {mask: {fusion: {camera: none}}}
