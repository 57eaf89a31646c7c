# depth_camera.yaml for an Azure Kinect: cloud:=/points2
/**:
  ros__parameters:
    accumulate: auto
    accumulate_cell: 0.01
    max_cloud_age: 2.0
    camera_frame: camera_base
