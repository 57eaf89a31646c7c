"""ESS3D's published training procedure."""
