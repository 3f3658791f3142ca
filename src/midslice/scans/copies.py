"""Images of one series that lie at the same place: copies, and repeated acquisitions."""

from collections import Counter

from midslice.scans.header import Header
from midslice.scans.load import pixel_digest
from midslice.scans.slabs import parallel_stacks, same_place
from midslice.scans.study import Image


def one_at_each_place(
    images: list[Image], files: list[Header], compare: bool
) -> tuple[list[Image], list[tuple[Image, Image]], list[Image]]:
    """The images kept; the others, each with the one kept; and at each place one that differs."""
    places = by_place(images)
    if len(places) == len(images):
        return images, [], []
    header_of = {header.path: header for header in files}

    def protocol(image: Image) -> object:
        return header_of[image.path].frames[image.frame].acquisition, image.spacing, image.shape

    positions = Counter(one for place in places for one in set(map(protocol, place)))
    kept, copies, further = [], [], []
    for place in places:
        if compare and len(place) > 1:
            digest = {i: (pixel_digest(header_of[i.path]), i.frame) for i in place}
            # The digest settles a tie, so that no file's name does.
            place.sort(key=digest.__getitem__, reverse=True)
            place.sort(key=lambda i: (-positions[protocol(i)], i.instance_number or 0, i.frame))
            further += [image for image in place if digest[image] != digest[place[0]]][-1:]
        kept.append(place[0])
        copies += [(image, place[0]) for image in place[1:]]
    return kept, copies, further


def by_place(images: list[Image]) -> list[list[Image]]:
    places: list[list[Image]] = []
    for stack in parallel_stacks(images):
        for image in stack:
            if places and same_place(image, places[-1][0]):
                places[-1].append(image)
            else:
                places.append([image])
    return places
