"""The wire form of a schema, and all that is worked out from it."""
