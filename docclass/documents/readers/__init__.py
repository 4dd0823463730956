"""Bytes to Document. The bytes choose the reader, whatever the server or the file's name says."""

from docclass.documents.readers.choice import is_light, read
from docclass.documents.readers.content import Content, Reader, ReadOptions
from docclass.documents.readers.feeds import SITEMAP
from docclass.documents.readers.ocr import check_ocr

__all__ = ["SITEMAP", "Content", "ReadOptions", "Reader", "check_ocr", "is_light", "read"]
