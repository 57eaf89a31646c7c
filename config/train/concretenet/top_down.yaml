# Top-down attention, to compare with no_contrastive.yaml
format_version: 2
extends: no_contrastive.yaml
model: {mask: {fusion: {radii: [100, 2.5, 1]}}}
