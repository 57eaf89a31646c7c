# The bundled recipe with batch sizes for a GPU: vg3d train config/train/bundled_gpu.yaml --workers 14
format_version: 2
extends: bundled.yaml
perception:
  steps: 15000
  learning_rate: 0.004
  decay_fraction: 0.7
  voxels_per_batch: 120000
  replay_count: 5
  precision: bf16
  checkpoint_interval: 500
