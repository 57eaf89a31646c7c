"""Camera frames: keyframe selection, projection of objects into them, and image embeddings."""
