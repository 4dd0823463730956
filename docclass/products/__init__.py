"""The enrich core: catalogue, extraction, attributes, matchers and fusion."""
