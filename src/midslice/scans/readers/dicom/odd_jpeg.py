"""A program that decodes one JPEG frame with GDCM, from its input to its output.

GDCM reads variants that libjpeg refuses, such as 16-bit lossy JPEG. But it aborts on some damaged
files, so it gets a process of its own.
"""

import sys

import gdcm


def decoded(data: bytes, rows: int, columns: int, bits: int, lossless: int) -> bytes:
    fragment, fragments = gdcm.Fragment(), gdcm.SequenceOfFragments.New()
    fragment.SetByteStringValue(data)
    fragments.AddFragment(fragment)
    element = gdcm.DataElement(gdcm.Tag(0x7FE0, 0x0010))
    element.SetValue(fragments.__ref__())
    image, syntax = gdcm.Image(), gdcm.TransferSyntax
    image.SetNumberOfDimensions(2)
    image.SetDimensions((columns, rows, 1))
    image.SetDataElement(element)
    image.SetPixelFormat(gdcm.PixelFormat(1, bits, bits, bits - 1, 0))
    image.SetTransferSyntax(
        syntax(syntax.JPEGLosslessProcess14 if lossless else syntax.JPEGExtendedProcess2_4)
    )
    return bytes(image.GetBuffer().encode(errors="surrogateescape"))


if __name__ == "__main__":
    sys.stdout.buffer.write(decoded(sys.stdin.buffer.read(), *map(int, sys.argv[1:])))
