// The studies as `write_card` described them, in the order in which they are best reviewed.

const URGENCY = Object.keys(CONCERNS);

const isReadable = (study) => study.files.middles.length > 0;
const byName = (a, b) => (a.name < b.name ? -1 : 1);

// A near tie between two slices leaves a pick selected, and is no reason to look at it first.
const concernOf = (pick) => (pick.status !== "selected" && pick.doubt) || pick.status;

function described(card) {
  const concerns = isReadable(card) ? card.picks.map(concernOf) : ["unreadable"];
  return {
    ...card,
    name: fromCell(card.cell),
    concern: URGENCY.find((concern) => concerns.includes(concern)) ?? "selected",
    confidence: Math.min(1, ...card.picks.map((pick) => pick.confidence ?? 1)),
  };
}

const STUDIES = embedded("cards").map(described).sort(byName);
const STUDY_WITH_KEY = new Map(STUDIES.map((study) => [study.key, study]));
const DOUBTFUL_FIRST = STUDIES.toSorted(
  (a, b) => URGENCY.indexOf(a.concern) - URGENCY.indexOf(b.concern) || a.confidence - b.confidence,
);

// How a label table names a slice.
function fileOf({ start, middles, end, frames }, slice) {
  return { slice: start + middles[slice] + end, frame: frames[slice] ?? "" };
}
