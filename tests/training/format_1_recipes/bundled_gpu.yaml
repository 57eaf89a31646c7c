# The bundled recipe in batches that suit a GPU: vg3d train config/train/bundled_gpu.yaml --workers 14
extends: bundled.yaml
perception: {steps: 15000, rate: 0.004, cool_down: 0.7, voxels: 120000, replays: 5, precision: bf16, save_every: 500}
