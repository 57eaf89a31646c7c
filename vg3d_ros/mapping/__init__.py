"""From PointCloud2 messages and TF to one map, for the node and for bags. It imports neither torch nor rclpy."""
