"""ConcreteNet as published: kernel-based instance segmentation, and attentive fusion with a camera token."""
