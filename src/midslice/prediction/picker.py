"""From a study to its picks, by the finder, by geometry or by a trained model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from midslice.discs.locate import locate_discs
from midslice.discs.weights import load_network
from midslice.errors import InputError
from midslice.labels.levels import LEVELS
from midslice.prediction.damage import with_damage_shown
from midslice.prediction.several_series import with_series_doubts
from midslice.prediction.study import StudyPicks
from midslice.scans.axial import Need
from midslice.scans.choose import choose_axial, choose_sagittal
from midslice.scans.study import Study
from midslice.selection.baselines import by_geometry, by_sagittal
from midslice.selection.crossings import Target
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack

if TYPE_CHECKING:
    from midslice.model.trained import Model
    from midslice.prediction.axial import Composites

Approach = Literal["sagittal", "geometry", "model"]

NO_SPINE = "No lumbar spine was recognised on the sagittal images."
BY_HAND = "Add the study's sagittal series, or label it on the review page."


@dataclass(frozen=True)
class Prepared:
    """A study after all the work that needs no GPU. It has its picks unless it has composites."""

    result: StudyPicks
    composites: "Composites | None" = None


@dataclass(frozen=True)
class Picker:
    method: Approach = "sagittal"
    model: "Model | None" = None
    at: Target = "centre"
    finder: Path | None = None
    """A site's own weights for the finder."""

    def __post_init__(self) -> None:
        for name, allowed in (("method", get_args(Approach)), ("at", get_args(Target))):
            if (given := getattr(self, name)) not in allowed:
                raise InputError(f"{name} is {given!r}, and must be one of {', '.join(allowed)}.")
        if self.method == "model" and not self.model:
            raise InputError("--method model needs a model. Name its folder with --model.")
        if self.method != "model" and self.model:
            raise InputError(f"--method {self.method} uses no model. Leave out one of the two.")
        if self.at == "canal" and self.method != "sagittal":
            raise InputError(
                "--at canal needs the discs of the sagittal series. Leave out --model and "
                "--method, or leave out --at."
            )

    def load(self) -> None:
        """Load the networks now: wrong weights then stop a run at once, and workers share them."""
        if self.model:
            self.model.scorer  # noqa: B018
        if self.method != "geometry":
            load_network(self.finder)

    @property
    def title(self) -> str:
        if self.model:
            return self.model.saved.title
        if self.method == "geometry":
            return "the middle of each slab, with levels counted from the lowest slab"
        place = "back edge" if self.at == "canal" else "centre"
        return f"the {place} of each disc on the sagittal series"

    @property
    def levels(self) -> Sequence[str]:
        return self.model.choosers.axial.levels if self.model else LEVELS

    @property
    def need(self) -> Need:
        reading = self.model and self.model.saved.card.reading
        return reading.sequences if reading else "any"

    def __call__(self, study: Study) -> StudyPicks:
        return self.finish(self.prepare(self.series_of(study)))

    def series_of(self, study: Study) -> StudyPicks:
        """With the series chosen, and no pixel read. It has picks only if it has failed."""
        try:
            axial = choose_axial(study, self.need)
        except InputError as error:
            failed = self._declined("failed", str(error))
            return StudyPicks(study, None, choose_sagittal(study), picks=failed)
        return StudyPicks(study, axial, choose_sagittal(study, axial), at=self.at)

    def prepare(self, result: StudyPicks) -> Prepared:
        try:
            result = self._with_discs(result)
            if result.picks:
                return Prepared(result)
            if not self.model:
                return Prepared(self._without_a_model(result))
            # Registration needs libraries that are slow to import.
            from midslice.prediction.axial import make_composites

            return Prepared(result, make_composites(result, self.model))
        except InputError as error:
            reason = error.cause
        except (ArithmeticError, LookupError, ValueError) as error:
            # Impossible geometry in one study must not stop thousands of others.
            reason = f"This study's images could not be analysed ({type(error).__name__})."
        return Prepared(replace(result, picks=self._declined("failed", reason)))

    def finish(self, prepared: Prepared) -> StudyPicks:
        result = prepared.result
        if not (self.model and prepared.composites):
            return result
        from midslice.prediction.axial import model_picks

        picks = model_picks(result, self.model, prepared.composites)
        if self.model.choosers.both and result.saw_sagittal and not result.spine:
            picks = [pick.doubted("level", NO_SPINE) for pick in picks]
        if self.model.choosers.both:
            picks = with_series_doubts(result, picks)
        return replace(result, picks=with_damage_shown(result, picks))

    def _with_discs(self, result: StudyPicks) -> StudyPicks:
        if self.method == "geometry" or not result.sagittal:
            return result
        axial = [pair.shown for pair in result.axial.slices] if result.axial else []
        sagittal = [series.images for series in result.sagittal]
        found = locate_discs(axial, sagittal, result.load, self.finder)
        seen = any(result.load.has(image) for images in sagittal for image in images)
        spine, movement = found or (None, None)
        return replace(result, spine=spine, movement=movement, saw_sagittal=seen)

    def _without_a_model(self, result: StudyPicks) -> StudyPicks:
        assert result.axial
        if not result.study.has_geometry:
            reason = "These slices carry no positions, so only a trained model can pick among them."
            return replace(result, picks=self._declined("failed", reason))
        stack, others = Stack.of(result.axial.slices), []
        if sagittal := result.evidence:
            picks = with_series_doubts(result, by_sagittal(stack, sagittal, at=self.at))
            if other := sagittal.renumbered:
                others = by_sagittal(stack, other, at=self.at)
        elif result.saw_sagittal:
            picks = self._declined("unfamiliar", NO_SPINE)
        else:
            picks = [self._explained(pick, result) for pick in by_geometry(stack)]
        return replace(result, picks=with_damage_shown(result, picks), other_picks=others)

    def _explained(self, pick: Pick, result: StudyPicks) -> Pick:
        """A pick by geometry, with why the finder was not used and what would help."""
        if self.method == "sagittal":
            lack = "could be decoded" if result.sagittal else "covers the axial slices"
            pick = replace(pick, reason=f"No sagittal image {lack}. {pick.reason}")
        if pick.status != "failed":
            return pick
        has_better = self.method == "geometry" and result.sagittal
        advice = (
            "Leave out --method, so that the sagittal series is used." if has_better else BY_HAND
        )
        return replace(pick, reason=f"{pick.reason} {advice}")

    def _declined(self, status: Literal["failed", "unfamiliar"], reason: str) -> list[Pick]:
        return [Pick(level, status, reason=reason, method=self.method) for level in self.levels]
