"""ConcreteNet's published training procedure."""
