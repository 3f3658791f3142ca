"""What a report's page shows when it is printed, read back from the PDF."""

import ctypes
from collections import Counter

import pypdfium2

from midslice.report.cells import shown
from midslice.report.parts import Table


def printed_text(page):
    """In the order drawn and with no spaces, of the characters that lie on the A4 sheets."""
    characters = []
    with pypdfium2.PdfDocument(page.pdf(format="A4")) as document:
        for sheet in document:
            text, (width, height) = sheet.get_textpage(), sheet.get_size()
            x, y = ctypes.c_double(), ctypes.c_double()
            for index in range(text.count_chars()):
                pypdfium2.raw.FPDFText_GetCharOrigin(text, index, x, y)
                if 0 < x.value < width and 0 < y.value < height:
                    characters.append(chr(pypdfium2.raw.FPDFText_GetUnicode(text, index)))
    # PDFium gives a hyphen at the end of a line as this control character.
    return _squeezed("".join(characters)).replace("\x02", "-")


def missing_from_print(text, report):
    """The heading rows and rows of any table that are not printed whole, often enough."""
    lines = Counter()
    for table in (p for s in report.sections for p in s.parts if isinstance(p, Table)):
        rows = [table.columns, *(map(shown, row, table.columns) for row in table.rows)]
        lines.update(_squeezed("".join(row)) for row in rows)
    assert lines
    return [line for line, count in lines.items() if text.count(line) < count]


def _squeezed(text):
    return "".join(text.split()).replace("ﬁ", "fi").replace("ﬀ", "ff").replace("ﬂ", "fl")
