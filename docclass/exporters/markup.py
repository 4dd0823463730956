"""XML that stays well-formed whatever a header or a scraped text holds."""

import re
from collections.abc import Mapping
from typing import Any
from xml.sax.xmlreader import AttributesImpl

from scrapy.exporters import XmlItemExporter

from docclass.exporters.cells import KnowsOurItems

# Letters up to Latin Extended-A, which every edition of XML allows in a name.
_LETTERS = "A-Za-z_À-ÖØ-öø-ı"
_NAME = re.compile(f"[{_LETTERS}][{_LETTERS}0-9.-]*")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class XmlExporter(KnowsOurItems, XmlItemExporter):
    """Scrapy's XML exporter, but for docclass's own items.

    A column that cannot be the name of an element becomes `<field name="Preço (R$)">`.
    """

    _ours = False

    def export_item(self, item: Any) -> None:
        self._ours = self._is_ours(item)
        super().export_item(item)

    def _export_xml_field(self, name: str, serialized_value: Any, depth: int) -> None:
        if not self._ours:
            super()._export_xml_field(name, serialized_value, depth)
            return
        name, value = str(name), serialized_value
        tag = name if _NAME.fullmatch(name) else "field"
        self._beautify_indent(depth)
        self.xg.startElement(tag, AttributesImpl({} if tag == name else {"name": _allowed(name)}))
        if isinstance(value, Mapping | list | tuple):
            self._beautify_newline()
            parts = value.items() if isinstance(value, Mapping) else (("value", v) for v in value)
            for part_name, part in parts:
                self._export_xml_field(part_name, part, depth + 1)
            self._beautify_indent(depth)
        elif value is not None:
            self.xg.characters(_allowed(str(value)))
        self.xg.endElement(tag)
        self._beautify_newline()


def _allowed(text: str) -> str:
    return _FORBIDDEN.sub(" ", text)
