"""What the maps should hold for a crop, and how far they are from it."""

import torch
from torch import Tensor
from torch.nn import functional

from midslice.discs import sightings
from midslice.discs.sightings import HEAT, LEVEL, TO_BACK, TO_CENTRE, VECTOR_UNIT_MM
from midslice.discs.training.crops import Crops

# The half axes of the ellipse of cells that stand for a disc.
CORE_MM = (10.0, 5.0)
ROUGH_CORE_MM = 6.0
SMOOTHING = 0.02


def finder_loss(maps: Tensor, crops: Crops, cells: Tensor) -> Tensor:
    """`cells` holds the position of each cell of the maps, as (cells, 2)."""
    maps = maps.flatten(2).mT
    centres, to_back = crops.ends.mean(2), crops.ends.diff(dim=2)[:, :, 0] / 2
    along = functional.normalize(to_back, dim=2)
    frames = torch.stack([along, torch.stack([-along[..., 1], along[..., 0]], 2)], dim=3)
    # Crops by levels by cells: how far behind and below each disc's centre each cell lies.
    behind, below = ((cells - centres[:, :, None]) @ frames).unbind(3)
    radius, nearest = torch.hypot(behind / CORE_MM[0], below / CORE_MM[1]).min(1)

    spine = crops.spine[:, None]
    in_view = spine & ((cells >= crops.box[:, :1]) & (cells <= crops.box[:, 1:])).all(2)
    lumbar = torch.sigmoid(6 * (1 - radius)) * in_view
    to_higher = (cells - crops.higher[:, :, None]).norm(dim=3).amin(1)
    higher = (to_higher < ROUGH_CORE_MM) & in_view

    # Discs above L1/L2 may lack a label, and those in the sacrum have none. Whether a cell there
    # lies on a disc is left open, so that the heat tells how well formed such a disc is.
    spacing = centres.diff(dim=1).norm(dim=2).mean(1, keepdim=True)
    up, down = -below[:, 0] / spacing, below[:, -1] / spacing
    above = (up > 0.5) & (behind[:, 0].abs() / spacing < 0.5 + 0.3 * up) & in_view
    sacral = (down > 0.45) & (down < 1.4) & (behind[:, -1].abs() / spacing < 0.75) & in_view
    between = (to_higher > 10) & (to_higher < 0.5 * spacing)
    known = ~(above | sacral) | higher | (above & between)
    heat = functional.binary_cross_entropy_with_logits(
        maps[..., HEAT], torch.maximum(lumbar, higher.float()), reduction="none"
    )

    def of_nearest(values: Tensor) -> Tensor:
        return values.flatten(2).gather(1, nearest[..., None].expand(-1, -1, values[0, 0].numel()))

    frame = of_nearest(frames).unflatten(2, (2, 2))
    position = torch.zeros_like(radius)
    for channels, wanted, height_weight in (
        (TO_CENTRE, of_nearest(centres) - cells, 1.0),
        (TO_BACK, of_nearest(to_back), 0.5),
    ):
        error = ((maps[..., channels] * VECTOR_UNIT_MM - wanted)[..., None] * frame).sum(2)
        error = functional.smooth_l1_loss(
            error, torch.zeros_like(error), beta=0.2, reduction="none"
        )
        position = position + 0.25 * error[..., 0] + height_weight * error[..., 1]
    voters = torch.sigmoid(6 * (1.25 - radius)) * in_view * (0.3 + 0.7 * crops.exact[:, None])

    levels = torch.where(
        above, sightings.HIGHER, torch.where(sacral, sightings.SACRAL, nearest + 1)
    )
    naming = functional.cross_entropy(
        maps[..., LEVEL].mT, levels, reduction="none", label_smoothing=SMOOTHING
    )
    named = lumbar + 0.5 * higher + 0.02 * above + 0.15 * sacral

    total = (heat * known).sum() + (position * voters).sum() + (naming * named).sum()
    return total / (lumbar.sum() + len(maps))
