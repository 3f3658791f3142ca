"""A study's picks as Jupyter shows them."""

import base64
import io
from html import escape

from PIL import Image

from midslice.errors import InputError
from midslice.imaging.grey import as_grey
from midslice.prediction.study import PickedSlice, StudyPicks

SIDE_PIXELS = 180


def picks_html(result: StudyPicks) -> str:
    cells = "".join(
        f'<td style="text-align:left;vertical-align:top;width:{SIDE_PIXELS}px">{_picture(pick)}'
        f"<br><b>{pick.level}</b> {pick.status}<br><small>{escape(pick.reason)}</small></td>"
        for pick in result
    )
    title = f"Picks of {result.study.pseudonym}" + " (synthetic)" * result.study.synthetic
    return f"<table><caption>{title}</caption><tr>{cells}</tr></table>"


def _picture(pick: PickedSlice) -> str:
    try:
        pixels = pick.image
    except InputError:
        return ""
    if pixels is None or pick.pair is None:
        return ""
    height, width = pick.pair.shown.size_mm
    size = SIDE_PIXELS, max(1, round(SIDE_PIXELS * height / width))
    encoded = io.BytesIO()
    Image.fromarray(as_grey(pixels)).resize(size).save(encoded, "JPEG", quality=90)
    source = f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    return f'<img alt="{pick.level}" src="{source}">'
