"""ESS3D as published: single-stage box regression with text-guided pruning and completion."""
