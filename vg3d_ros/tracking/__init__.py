"""Object ids that persist through map updates, and user-given names."""
