"""The classify core: documents, readers, storage rules, memory and searches."""
