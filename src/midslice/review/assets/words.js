// The words that the page shares with midslice's tables, and its names for what a pick can be.

const embedded = (id) => JSON.parse($(id).textContent);
const { levels: LEVELS, spellings: LEVEL_SPELLINGS, notScanned: NOT_SCANNED, missing: MISSING } = embedded("words");

// Equal for names that differ only in letter case, spaces or the encoding of accents.
const folded = (name) => name.normalize("NFKC").replace(/\s+/g, " ").trim().toLowerCase();

// Doubts, then statuses. A study is listed by the first of these that one of its picks has.
const CONCERNS = {
  level: "Level in doubt",
  movement: "Patient moved",
  damage: "Damaged file",
  slice: "Slice in doubt",
  uncertain: "Uncertain",
  unfamiliar: "Unfamiliar",
  failed: "Failed",
  unreadable: "No slices to show",
  not_covered: "Not covered",
  selected: "Selected",
};
