"""One synthetic patient's lower back, as tubes in painting order. Sizes are in mm."""

from dataclasses import dataclass, replace

import numpy as np

from midslice.arrays import Array
from midslice.phantom import tissues
from midslice.phantom.shapes import Tube, dome
from midslice.phantom.spine import TABULATED_LEVELS, S, SyntheticSpine, gentler


@dataclass(frozen=True)
class Body:
    tubes: list[Tube]
    discs: Tube
    """At each disc's mid-height, the outline of its annulus, without any herniation."""


def draw_anatomy(spine: SyntheticSpine, rng: np.random.Generator) -> Body:
    body = _Body(spine, rng)
    tubes = [
        *body.trunk(),
        *body.bowel(),
        *body.both_sides(body.kidney()),
        *body.both_sides(body.muscles()),
        *body.both_sides(body.pelvis()),
        *body.vessels(),
        *body.both_sides(body.arch()),
        *body.column(),
        *body.canal(),
        *body.both_sides(body.roots()),
    ]
    return Body(tubes, next(tube for tube in tubes if tube.tissue is tissues.ANNULUS))


class _Body:
    """The build that a patient's parts share. Paired parts are drawn on the left."""

    def __init__(self, spine: SyntheticSpine, rng: np.random.Generator) -> None:
        self.rng = rng
        self.level = np.interp(S, spine.disc_s, TABULATED_LEVELS)
        self.nearest = np.abs(S[:, None] - spine.disc_s).argmin(axis=1)
        self.above = S - spine.disc_s[self.nearest]
        """Height over the middle of the nearest disc."""
        # A joint sits a little higher or lower against its disc from one level to the next.
        self.joint = self.above + self.each_disc(rng.normal(0, 1.5, len(TABULATED_LEVELS)))
        self.mobile = self.level > -0.55
        self.age = rng.random()
        self.bulk = rng.uniform(0.8, 1.2)
        self.crest = rng.normal(0, 0.2)
        """How many levels higher than usual the pelvis stands."""
        self.wide = self.along({-4: 10, -1: 20, 0: 25.5, 1: 26, 2: 24.5, 4: 21.5, 7: 18}, 0.06)
        self.deep = self.along({-4: 3, -2: 7, -1: 11, 0: 17, 1: 18, 2: 18, 4: 16.5, 7: 14}, 0.06)
        self.sac = self.along({-2.2: 0, -1: 4, 0: 6, 1: 6.2, 2: 6.6, 4: 7.5}, 0.12)
        self.canal_v = self.deep + self.sac + 1.5
        self.lamina_v = self.canal_v + self.sac + 4
        self.back_v = self.lamina_v + self.along({-4: 12, -1: 31, 0: 36, 2: 38, 5: 30}, 0.09)
        self.marrow = tissues.MARROW.varied(rng, 0.13)
        self.dense = tissues.DENSE_BONE.varied(rng, 0.13)
        self.muscle = tissues.MUSCLE.varied(rng, 0.07)._replace(streaks=0.25 + 0.5 * self.age)

    def along(self, by_level: dict[float, float], spread: float = 0.0, lift: float = 0.0) -> Array:
        """A profile through these values, scaled at random by about `spread`."""
        values = np.interp(self.level - lift, list(by_level), list(by_level.values()))
        return values * self.rng.lognormal(0, spread)

    def each_disc(self, values: Array) -> Array:
        return values[self.nearest]

    def both_sides(self, parts: list[Tube]) -> list[Tube]:
        """The same parts twice, with the slight differences between a person's sides."""
        tubes = []
        size, forward = self.rng.normal(1, 0.04), self.rng.normal(0, 0.8)
        for tube in parts:
            tubes += [tube, replace(tube.mirrored().tapered(size), v=tube.v - forward)]
        return tubes

    def trunk(self) -> list[Tube]:
        fat = self.along({-3: 26, 0: 23, 1: 20, 3: 13, 5: 10}, 0.5).clip(4, 55)
        wide = self.along({-2: 165, 0: 155, 2: 138, 5: 140}, 0.06) + fat
        # Lying down flattens the back.
        skin_v = np.maximum(gentler(self.back_v + fat, 25), self.back_v + 3)
        outline = Tube(tissues.FAT, 0, skin_v - 105, wide, 105, bend=28)
        wall = Tube(self.muscle, 0, self.back_v - 112, wide - fat - 12, 84, bend=8)
        belly = replace(wall, tissue=tissues.DEEP_FAT, wide=wall.wide - 15, deep=76)
        around_spine = Tube(tissues.DEEP_FAT, 0, 25, 62, self.back_v - 38)
        return [*outline.wrapped(tissues.SKIN, 1.8), wall, belly, around_spine]

    def bowel(self) -> list[Tube]:
        rng = self.rng
        tubes = []
        for side in rng.choice([-1, 1], rng.integers(14, 30)):
            u = rng.uniform(35, 115) + 9 * np.sin(S / rng.uniform(12, 30) + rng.uniform(0, 6))
            v = rng.uniform(-92, -60) + 0.45 * u + 7 * np.sin(S / 19 + rng.uniform(0, 6))
            wide, deep = rng.uniform(9, 23, 2)
            loop = Tube(tissues.BOWEL.varied(rng, 0.3), side * u, v, wide, deep, edge=2.5)
            tubes.append(loop.tapered(dome(S - rng.uniform(-20, 140), rng.uniform(40, 110))))
        return tubes

    def kidney(self) -> list[Tube]:
        rng = self.rng
        u = self.along({2: 76, 6: 58}, 0.05)
        taper = dome(self.level - rng.normal(4.15, 0.3), 1.65)
        kidney = Tube(tissues.KIDNEY.varied(rng, 0.08), u, 3, 25, 29, -35, edge=1.5)
        hilum = Tube(tissues.DEEP_FAT._replace(mottle=0.35), u - 7, -4, 12, 6, 45, edge=4)
        return [kidney.tapered(taper), hilum.tapered(np.clip(3 * taper - 2, 0, 1))]

    def muscles(self) -> list[Tube]:
        along, muscle = self.along, self.muscle
        lean = muscle._replace(streaks=0.12)
        wide = self.bulk * along({-3: 14, 0: 18, 1: 18, 2: 13.5, 3: 9, 4: 5, 5.2: 0}, 0.07)
        deep = self.bulk * along({-3: 15, 0: 20, 1: 21, 2: 20, 3: 17, 4: 12, 5.2: 0}, 0.07)
        gap = along({-3: 30, -1: 17, 0: 8, 1: 1.5, 2: 0, 4: -1}, 0.25, self.crest)
        v = along({-3: -62, -1: -40, 0: -19, 1: -3, 2: 3, 4: 7}, 0.2, self.crest)
        psoas = Tube(lean, self.wide + gap + wide, v, wide, deep, -12)
        quadratus = Tube(
            lean,
            along({1: 76, 2: 72, 4: 52}, 0.05),
            along({1: 22, 2: 23, 4: 25}, 0.1),
            along({0.6: 0, 0.9: 22, 2: 27, 4: 20, 5.5: 0}, 0.1, self.crest),
            self.bulk * along({0.6: 0, 1: 5, 2: 9, 4: 5, 5.5: 0}, 0.15, self.crest),
            along({1: -24, 2: -8, 4: 0}, 0.3),
            -3,
        )
        front = self.lamina_v + along({0: 1, 1: -3, 2: -7, 4: -8})
        half = (self.back_v - front) / 2
        wide = along({-3: 0, -1: 7, 0: 13, 1: 22, 2: 28, 4: 29}, 0.07) * self.bulk**0.5
        u = along({-1: 34, 0: 37, 1: 43, 2: 46, 4: 42}, 0.04)
        erector = Tube(muscle, u, front + half - 1, wide, half + 1, -8, -5)
        wide = along({-4: 6, -1: 15, 0: 17, 1: 16, 2: 13, 4: 11}, 0.06)
        deep = (self.back_v - self.lamina_v) / 2 - 1.5 * self.age
        multifidus = Tube(muscle, wide + 2.5, self.back_v - deep, wide, deep + 1, 15)
        pocket = along({-1: 5, 0: 4, 2: 2.5, 4: 1.5}, 0.25) * (0.5 + self.age)
        fat = Tube(tissues.DEEP_FAT, 8, self.lamina_v + 13, pocket, 9, 20, edge=2)
        return [
            quadratus,
            psoas,
            *erector.wrapped(tissues.LIGAMENT, 0.8),
            replace(multifidus, tissue=tissues.DEEP_FAT, u=multifidus.u + 1.3, deep=deep - 1),
            multifidus,
            fat,
        ]

    def pelvis(self) -> list[Tube]:
        def along(by_level: dict[float, float], spread: float = 0.08) -> Array:
            return self.along(by_level, spread, self.crest)

        u, v = along({-3: 72, -1: 75, 0: 80, 0.9: 98}, 0.04), along({-3: 0, 0: 26, 0.9: 18})
        long = along({-4: 35, -1: 56, 0: 50, 0.5: 34, 0.85: 0})
        thick = along({-4: 9, -1: 9, 0: 6.5, 0.7: 5, 0.85: 0})
        turn = along({-1: -54, 0: -46, 0.9: -38})
        wing = Tube(self.marrow, u, v, long, thick, turn, 3)
        iliacus = Tube(
            self.muscle, u + 2, v - 22, 0.65 * long, along({-1: 15, 0: 11, 0.6: 0}), turn
        )
        gluteus = Tube(self.muscle, u + 21, v + 8, long, along({-3: 36, 0: 18, 0.6: 0}), turn + 3)
        ala = Tube(self.marrow, 33, 13, 23, 15, -15).tapered(dome(self.level + 1.25, 1.15))
        bones = [*wing.wrapped(tissues.CORTEX, 1.3), *ala.wrapped(tissues.CORTEX, 1.2)]
        return [gluteus, iliacus, *bones]

    def vessels(self) -> list[Tube]:
        """The aorta and the vena cava, each forking into two iliac vessels."""
        fork = self.rng.normal(0, 0.25)
        vein = tissues.SLOW_BLOOD.varied(self.rng, 0.3)
        tubes = []
        for side in (-1, 1):
            u = self.along({-2: 42 * side, 0: 23 * side - 3, 0.9: -12, 3: -18}, 0.1, fork)
            radius = self.along({0: 6.5, 1: 9}, 0.1, fork)
            v = self.along({0: -3, 1: -7, 3: -9}) - self.deep
            tubes.append(Tube(vein, u, v, 1.2 * radius, 0.75 * radius, 20 * side))
        for side in (-1, 1):
            u = self.along({-2: 44 * side, 0: 27 * side, 1: 4 + 7 * side, 1.5: 7}, 0.1, fork)
            radius = self.along({0: 4.2, 1: 5, 1.5: 7.5, 5: 9}, 0.05, fork)
            v = self.along({0: -14, 1: -12, 2: -10}) - self.deep
            tubes += Tube(tissues.BLOOD, u, v, radius, radius).wrapped(self.muscle, 1)
        return tubes

    def arch(self) -> list[Tube]:
        """Pedicles lie well below a disc, facet joints beside it, and laminae above and below."""
        joint, back = self.joint, self.lamina_v
        out = self.along({-1: 24, 0: 23, 1: 19.5, 2: 17, 4: 14}, 0.06)
        pedicle = dome(joint + 13, 7.5) + dome(joint - 22, 7.5)
        lamina = np.where(self.mobile, dome(joint - 8, 12) + dome(joint + 26, 12), 1).clip(0, 1)
        facet = dome(joint + 1, 11) * self.mobile * (0.9 + 0.3 * self.age)
        turn = self.along({0: 38, 2: 50, 4: 62}, 0.12)
        transverse = dome(joint + 13, 5) * self.mobile
        bones = [
            Tube(self.marrow, out + 13, self.canal_v, 16, 3.2, 12).tapered(transverse),
            Tube(self.marrow, out - 2, self.canal_v - 4, 0.22 * out, 13, -18).tapered(
                pedicle.clip(0, 1) * (self.level > -3)
            ),
            Tube(self.dense, out / 2 - 1, back + 3.5, 0.62 * out, 3.2 * lamina, -36, 2),
            Tube(self.dense, out + 3, back - 4, 9, 3.6, 0.8 * turn, 3).tapered(facet),
            Tube(self.dense, out - 2, back + 1.5, 6.5, 4.2, turn).tapered(facet),
        ]
        flavum = Tube(tissues.YELLOW_LIGAMENT, out / 2 - 1, back - 1, 0.62 * out, 4, -42)
        space = Tube(tissues.CARTILAGE, out + 1, back - 1.5, 6, 0.6, turn, 2).tapered(facet)
        return [flavum, *(t for bone in bones for t in bone.wrapped(tissues.CORTEX, 1.3)), space]

    def column(self) -> list[Tube]:
        """Waisted bodies, and between them lens-shaped discs that thin and dry out with wear."""
        rng, count = self.rng, len(TABULATED_LEVELS)
        wear = np.clip(
            self.age * np.where(TABULATED_LEVELS < 2, 1, 0.6) + rng.normal(0, 0.28, count), 0, 1
        )
        usual = np.interp(TABULATED_LEVELS, [-1, 0, 1, 2, 4, 7], [2, 10, 11.5, 10.5, 8.5, 6])
        half = self.each_disc(usual * rng.normal(1, 0.08, count) * (1 - 0.4 * wear**2) / 2)
        height = np.abs(self.above)
        waist = 1 - 0.13 * np.clip((height - half) / 7, 0, 1) * self.mobile
        body = Tube(self.marrow, 0, 1, self.wide * waist - 1, self.deep * waist**0.6 - 1, bend=3)
        bulge = self.each_disc(0.5 + 2 * wear) * dome(height, half) * self.mobile
        disc = Tube(tissues.ANNULUS, 0, 0.5, self.wide + bulge - 1, self.deep + bulge - 1, bend=2)

        def lens(reach: Array) -> Array:
            return np.sqrt(np.clip((reach + 0.8 - height) / 2.2, 0, 1))

        core = Tube(tissues.DRY_NUCLEUS, 0, 2, 0.68 * self.wide, 0.66 * self.deep, edge=8)
        core = core.tapered(dome(height, half) ** 0.6)
        tubes = [
            *body.wrapped(tissues.CORTEX, 1.2),
            replace(disc, tissue=tissues.END_PLATE).tapered(1.04 * lens(half + 1)),
            disc.tapered(lens(half)),
            core,
        ]
        for index in np.flatnonzero(TABULATED_LEVELS >= 0):
            water = np.clip(1.25 - 1.5 * wear[index], 0, 1)
            bright = tissues.NUCLEUS._replace(t2=0.17 + water * (tissues.NUCLEUS.t2 - 0.17))
            tubes.append(replace(core, tissue=bright).tapered(0.92 * (self.nearest == index)))
        spinous = np.maximum(dome(self.joint - 3, 12), 0.3) * (self.level > -3)
        long = (self.back_v - self.lamina_v) / 2 - 2
        process = Tube(self.dense, 0, self.lamina_v + long + 4, 3 * spinous - 0.8, long - 1)
        ligament = replace(process, tissue=tissues.LIGAMENT, wide=process.wide + 1.8, deep=long + 2)
        return [ligament, process, *tubes]

    def canal(self) -> list[Tube]:
        """The thecal sac in epidural fat, dented here and there by a herniated disc."""
        rng, count = self.rng, len(TABULATED_LEVELS)
        wide = self.sac * self.along({0: 1.25, 2: 1.4}, 0.07)
        fat = Tube(tissues.FAT, 0, self.canal_v, wide + self.along({0: 5, 2: 1.5}), self.sac + 0.5)
        behind = Tube(tissues.FAT, 0, self.lamina_v - 2.5, 3, 4.5).tapered(dome(self.joint + 2, 11))
        sac = Tube(tissues.FLUID, 0, self.canal_v, wide, self.sac, bend=-1.5)
        cord = Tube(tissues.NERVE, 0, self.canal_v, 4, 3.5).tapered(self.along({3.8: 0, 5: 1}))
        herniated = (
            (rng.random(count) < 0.4 * self.age) & (TABULATED_LEVELS >= 0) & (TABULATED_LEVELS < 3)
        )
        size = self.each_disc(herniated * rng.uniform(0.5, 1.1, count))
        hernia = Tube(tissues.ANNULUS, self.each_disc(rng.normal(0, 5, count)), self.deep, 9, 6)
        hernia = hernia.tapered(size * dome(self.above + 1, 5.5))
        return [fat, behind, *sac.wrapped(tissues.LIGAMENT, 0.6), cord, hernia]

    def roots(self) -> list[Tube]:
        """Rootlets that settle at the back of the sac, and the nerve that leaves each foramen."""
        rng = self.rng
        tubes = []
        for last in (-1.5, -0.8, -0.2, 0.5, 1.3, 2.2):
            angle = rng.uniform(0.1, 1.5) + 0.2 * np.sin(S / 25 + rng.uniform(0, 6))
            out = self.sac * rng.uniform(0.45, 0.85)
            u, v = 1.2 * out * np.sin(angle), self.canal_v + 0.9 * out * np.cos(angle) - 0.5
            tubes.append(Tube(tissues.NERVE, u, v, 1.0, 1.0 * (self.level > last)))
        descent = 10 - self.joint
        u, v = 0.62 * self.wide + 0.85 * descent, self.deep + 6 - 0.35 * descent
        leaving = Tube(tissues.NERVE, u, v, 3.6, 2.4, -30).tapered(dome(self.joint - 2, 12) ** 0.5)
        passing = Tube(tissues.NERVE, 10.5 - 0.2 * self.joint, self.deep + 4.5, 2, 2)
        return [*tubes, leaving, passing.tapered(dome(self.joint + 5, 9) * (self.level < 1.5))]
