"""Three model families behind the interface in base.py."""
