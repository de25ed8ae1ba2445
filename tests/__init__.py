"""A package, so that this folder stays off sys.path: `json` and `inspect` are in it."""
