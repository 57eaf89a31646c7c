# For mappers that publish the whole map: RTAB-Map, octomap_server, ZED. docs/ros.md lists every parameter.
/**:
  ros__parameters:
    mode: mask
    camera_frame: camera_link
    output_frame: ""
    obstacle_radius: 1.0
