"""The sources of labelled pictures, and what can be done to each picture before any method."""

from midslice.entries import Entry

# (root, labels) -> list[Picture]
PICTURE_SOURCES = {
    "pictures": Entry("midslice.pictures.files:read_pictures"),
    "fields": Entry("midslice.pictures.visual_fields:read_visual_fields"),
    "torchvision": Entry("midslice.pictures.torchvision_sets:read_torchvision_set"),
}

# (patients, seed) -> list[Picture]
SIMULATORS = {
    "fields": Entry("midslice.phantom.fields:simulate"),
    "textures": Entry("midslice.phantom.textures:simulate"),
    "retinas": Entry("midslice.phantom.retinas:simulate"),
}

# uint8 RGB -> uint8 RGB
PREPROCESSING = {
    "none": Entry("midslice.imaging.shrink:shrink"),
    "retina": Entry("midslice.imaging.retina:crop_retina"),
}
