"""Message classes, on top of their compiled base."""
