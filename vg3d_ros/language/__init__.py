"""The structure of a command, and how it is built from tagged spans of text."""
