"""Search and classify documents; enrich catalogues from shops."""
