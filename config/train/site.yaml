# Fine-tunes the bundled weights on your own labelled clouds; docs/training.md has the layout.
# vg3d train config/train/site.yaml --data my_scans --start vg3d_ros/weights --out runs/site
format_version: 2
extends: bundled.yaml
scan_count: 300
asset_directory: null
perception: {steps: 600, learning_rate: 0.0005, decay_fraction: 0.5}
grounding: {steps: 600, learning_rate: 0.0005, decay_fraction: 0.5, scan_count: 150}
