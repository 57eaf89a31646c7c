# FAST-LIO publishes increments: cloud:=/cloud_registered
# They are fused in `map` if TF connects it to `camera_init`, and otherwise in `camera_init`.
/**:
  ros__parameters:
    accumulate: true
    camera_frame: body
    accumulate_cell: 0.04
