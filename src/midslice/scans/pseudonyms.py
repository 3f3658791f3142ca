"""The pseudonyms that stand for studies in shared output, and which studies are copies."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from midslice.scans.header import Header, Identifiers
from midslice.scans.listing import Headers, Mapper
from midslice.scans.load import pixel_digest, read_header
from midslice.scans.study import Study

# A UID on more studies than this was put there by an anonymiser.
MAX_COPIES = 8
MAX_SERIES_FOLDERS = 60
# Where every file had new UIDs, format 1 lost the series that were shorter than this.
FORMAT_1_SHORTEST_SERIES = 4


class Identity(NamedTuple):
    pseudonym: str
    earlier: tuple[str, ...]
    original: int
    """The study that this one is a copy of, or else this one."""


class _Content(NamedTuple):
    pseudonym: str
    """Of the UID and all the pixels."""
    pixels: frozenset[str] = frozenset()
    instances: frozenset[str] = frozenset()


def pseudonym(evidence: Iterable[str]) -> str:
    digest = hashlib.sha256("\n".join(evidence).encode(errors="backslashreplace"))
    return "S-" + digest.hexdigest()[:10]


def distinct(pseudonyms: list[str]) -> list[str]:
    """Copies of a study get new pseudonyms, from the second on."""
    seen: Counter[str] = Counter()
    result = []
    for name in pseudonyms:
        result.append(_of_copy(name, seen[name]))
        seen[name] += 1
    return result


def identities(uids: list[str], studies: list[Sequence[Headers]], map: Mapper) -> list[Identity]:
    """A study is known by its UID, or by its pixels if it has none or shares it with another.

    The studies come in their order of precedence: of several copies, the first is the original.
    """
    sharing = defaultdict(list)
    for place, uid in enumerate(uids):
        sharing[uid].append(place)
    doubtful = [place for place, uid in enumerate(uids) if not uid or len(sharing[uid]) > 1]
    few = {uid for uid, places in sharing.items() if uid and len(places) <= MAX_COPIES}
    tasks = [(uids[place], studies[place], uids[place] in few) for place in doubtful]
    contents = dict(zip(doubtful, map(_content, tasks) if tasks else (), strict=True))

    names, originals = [pseudonym([uid]) for uid in uids], list(range(len(uids)))
    first_with: dict[str, int] = {}
    for place, content in contents.items():
        if content.pseudonym != pseudonym([uids[place]]):  # it has pixels
            originals[place] = first_with.setdefault(content.pseudonym, place)
        for other in sharing[uids[place]] if uids[place] in few else ():
            if other < place and _is_copy(content, contents[other]):
                originals[place] = originals[other]
    for place, content in contents.items():
        uid = uids[place]
        if not uid or any(originals[other] != originals[place] for other in sharing[uid]):
            names[place] = content.pseudonym
    # Every copy's earlier pseudonyms hold that of the original, which ties them together.
    before = dict(zip(contents, distinct([c.pseudonym for c in contents.values()]), strict=True))
    copied = {original for place, original in enumerate(originals) if original != place}
    return [
        Identity(
            name,
            tuple(sorted({names[original], before[place]} - {name})) if original in copied else (),
            original,
        )
        for place, (name, original) in enumerate(zip(distinct(names), originals, strict=True))
    ]


def possible_pseudonyms(study: Study) -> set[str]:
    """What the study may have been called beside other neighbours. This reads all of its files."""
    paths = {image.path for series in study.series for image in series.every_image}
    paths |= {file.path for file in study.skipped}
    digests = {h: pixel_digest(h) for h in map(read_header, paths) if h.frames}
    parts = filter(None, _earlier_groups(list(digests)))
    names = [pseudonym([study.uid, *sorted({digests[h] for h in part})]) for part in parts]
    names += [pseudonym([study.uid])] if study.uid else []
    copies = {_of_copy(name, number) for name in names for number in range(MAX_COPIES)}
    return {study.pseudonym, *study.earlier_pseudonyms, *copies}


def is_among(study: Study, pseudonyms: frozenset[str]) -> bool:
    """Whether these pseudonyms, as a model stores those that it was trained on, hold the study."""
    return study.pseudonym in pseudonyms or bool(
        pseudonyms and pseudonyms & possible_pseudonyms(study)
    )


def _earlier_groups(headers: list[Header]) -> Iterator[list[Header]]:
    """The whole study, and the parts that format 1 took for it where its headers disagreed."""
    yield headers
    in_folder = Counter(header.path.parent for header in headers)
    yield [h for h in headers if in_folder[h.path.parent] >= FORMAT_1_SHORTEST_SERIES]
    by_spelling = defaultdict(list)
    for header in headers:
        ids = header.identifiers or Identifiers()
        by_spelling[ids.patient_id, ids.name_digest].append(header)
    yield from by_spelling.values()
    for folder in in_folder if len(in_folder) <= MAX_SERIES_FOLDERS else ():
        yield [header for header in headers if header.path.parent != folder]


def _of_copy(name: str, number: int) -> str:
    return pseudonym([name, str(number)]) if number else name


def _content(task: tuple[str, Sequence[Headers], bool]) -> _Content:
    uid, packed, in_detail = task
    headers = [header for some in packed for header in some.load() if header.frames]
    digests = frozenset(map(pixel_digest, headers))
    name = pseudonym([uid, *sorted(digests)])
    # An archive that compresses an image keeps its UID.
    instances = (f"{h.instance_uid} {h.frames[0].image.origin}" for h in headers if h.instance_uid)
    uids = {header.instance_uid for header in headers}
    own_uids = frozenset(instances if len(uids) > 1 else ())
    return _Content(name, digests, own_uids) if in_detail else _Content(name)


def _is_copy(a: _Content, b: _Content) -> bool:
    """Whether most of the smaller one's images are in the other."""
    both = (a.pixels, b.pixels), (a.instances, b.instances)
    return any(2 * len(x & y) > min(len(x), len(y)) for x, y in both)
