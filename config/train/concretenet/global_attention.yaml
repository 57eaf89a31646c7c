# The baseline, to compare with no_contrastive.yaml
format_version: 2
extends: no_contrastive.yaml
model: {mask: {fusion: {radii: [100, 100, 100]}}}
