"""From a caller's points to validated, gravity-aligned tiles."""
