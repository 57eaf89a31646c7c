# A ZED's whole map, with mapping enabled in its driver: cloud:=/zed/zed_node/mapping/fused_cloud
/**:
  ros__parameters:
    camera_frame: zed_camera_link
