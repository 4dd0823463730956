"""Item pipelines: search, send, and last, match and merge."""
