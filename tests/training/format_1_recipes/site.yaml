# Fine-tunes the bundled weights on your own labelled clouds; docs/training.md has the layout.
# vg3d train config/train/site.yaml --data my_scans --start vg3d_ros/weights --out runs/site
extends: bundled.yaml
scans: 300
furniture: null
perception: {steps: 600, rate: 0.0005, cool_down: 0.5}
grounding: {steps: 600, rate: 0.0005, cool_down: 0.5, scans: 150}
