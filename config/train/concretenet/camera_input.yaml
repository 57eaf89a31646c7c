# The camera's position as the token's input
format_version: 2
extends: scanrefer.yaml
model: {mask: {fusion: {camera: input}}}
