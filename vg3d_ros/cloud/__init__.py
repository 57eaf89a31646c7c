"""Point cloud input and output: arrays, files, PointCloud2 messages and bags."""
