"""Reading product names: barcodes, model codes, quantities, colours and editions."""

from .identifiers import gtin, model_codes

__all__ = ["gtin", "model_codes"]
