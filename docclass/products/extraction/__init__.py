"""Bytes to products, with no selectors needed: shop pages, product JSON and PDF price lists."""

from docclass.products.extraction.choice import extract_page
from docclass.products.extraction.money import parse_price
from docclass.products.extraction.page import Page
from docclass.products.extraction.selectors import Selectors

__all__ = ["Page", "Selectors", "extract_page", "parse_price"]
