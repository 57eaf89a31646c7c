# A depth camera, such as a RealSense: cloud:=/camera/camera/depth/color/points
# If its pose in a fixed frame is on /tf, its frames are accumulated. Otherwise each replaces the last, and expires.
/**:
  ros__parameters:
    accumulate: auto
    accumulate_cell: 0.01
    max_cloud_age: 2.0
