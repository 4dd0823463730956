"""Feed formats that open properly in a spreadsheet, and writing them without a crawl."""

from docclass.exporters.delimited import CsvExporter
from docclass.exporters.markup import XmlExporter
from docclass.exporters.workbook import XlsxExporter
from docclass.exporters.writing import write_items

__all__ = ["CsvExporter", "XlsxExporter", "XmlExporter", "write_items"]
