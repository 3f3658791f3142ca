// Who is reading, and what is being looked at. Nothing here changes a label.

const state = {
  chosen: null, // the reading that this tab was given
  reading: null, // that, or the same reader's blinded one during a blinded audit
  audit: null, // {size, seed, blinded}
  scope: [], // the studies whose labels are saved: all, the audit's sample or those of two tables
  listed: [], // those of them that match the search
  study: null,
  rank: 0, // the current level
  slice: null, // null until the pictures are there
  moved: false, // whether the reader has left the slice on which the level opened
  resting: false, // whether the reader has done nothing since the study was opened or finished
  axialSeries: "",
  sagittalSeries: "",
  sagittalSlice: null,
  lines: true,
};

const showsPicks = () => state.reading.mode === "review";
const isSettling = () => state.reading.mode === "settling";
const workOn = (study) => storedWork(state.reading, study);
const opinions = () => recall(`${state.reading.id}:opinions`) ?? {};

function rowsOf(study) {
  const work = workOn(study);
  const views = {
    review: (rank) => methodsView(study, rank, work.shift),
    blinded: () => ({}),
    settling: (rank) => readersView(state.reading.pair, opinions()[study.key], rank),
  };
  return levelRows(study, work, views[state.reading.mode]);
}

const currentRow = () => rowsOf(state.study)[state.rank];
const needsWork = (study) => isReadable(study) && !isDone(rowsOf(study));

// The current study's pictures, once they can be shown.
function shownPictures() {
  const pictures = state.study && isReadable(state.study) && picturesOf(state.study);
  return pictures?.status === "ready" ? pictures : null;
}

const seriesNamed = (series, name) => series.find((one) => one.name === name) ?? series[0];

// The chosen series' image of a slice, or another series' where that has none.
function axialImage(pictures, slice) {
  const having = pictures.axial.filter(({ tiles }) => tiles[slice]?.readable);
  const series = seriesNamed(having, state.axialSeries);
  return series && { name: series.name, tile: series.tiles[slice] };
}

function studiesInScope() {
  if (state.audit) return randomSample(state.audit.size, state.audit.seed);
  if (!isSettling()) return showsPicks() ? DOUBTFUL_FIRST : STUDIES;
  const differs = (study) => new Set(opinions()[study.key].map(String)).size > 1;
  return STUDIES.filter((study) => opinions()[study.key]).sort((a, b) => differs(b) - differs(a));
}

function beginReading(chosen, audit = null) {
  const reading = audit?.blinded ? readingFor(chosen.reader, "blinded") : chosen;
  Object.assign(state, { chosen, reading, audit });
  state.scope = state.listed = studiesInScope();
  $("search").value = "";
  openStudy(state.scope.find(needsWork) ?? state.scope[0]);
}

function openStudy(study, rank) {
  Object.assign(state, { study: study ?? null, sagittalSlice: null });
  const rows = study ? rowsOf(study) : [];
  openLevel(rank ?? (rows.find(isOpen) ?? rows.find((row) => row.due))?.rank ?? 0);
  state.resting = true;
}

function openLevel(rank) {
  Object.assign(state, { rank, slice: null, moved: false, resting: false });
  rememberTab({ reading: state.chosen, audit: state.audit, study: state.study?.key, rank });
  findSlices();
}

// Chooses the images to show, where the reader has not.
function findSlices() {
  const pictures = shownPictures();
  if (!pictures) return;
  const rows = rowsOf(state.study);
  const { slice, proposal, offers } = rows[state.rank];
  const suggested = [slice, proposal, ...offers.map((offer) => offer.answer)].find(isSlice);
  state.slice ??= suggested ?? likelySlice(pictures, rows, state.rank);
  const sagittal = seriesNamed(pictures.sagittal, state.sagittalSeries);
  if (sagittal) state.sagittalSlice ??= nearestTile(sagittal.tiles, pictures.middle);
}

function lookAt(slice) {
  state.slice = clamp(slice, 0, state.study.files.middles.length - 1);
  Object.assign(state, { moved: true, resting: false });
}

// A jump takes up the level that stands nearest, unless the current one is still to be placed.
function jumpTo(slice) {
  const { heights } = shownPictures();
  const placed = rowsOf(state.study).filter((row) => row.slice !== null);
  const away = (row) => Math.abs(heights[row.slice] - heights[slice]);
  const nearest = least(placed, away);
  const { answer, proposal, slice: own } = currentRow();
  // A level that has no slice may yet be given one, but hardly at another level's disc.
  const isAtAnother = (answer ?? proposal) !== null && nearest && away(nearest) < DISC_DISTANCE_MM / 2;
  if (own !== null || isAtAnother) openLevel(nearest.rank);
  lookAt(slice);
}

// What Accept would record: the slice shown, unless the proposal that none fits still stands.
function shownAnswer() {
  const { answer, proposal } = currentRow();
  return answer === null && proposal === NONE && !state.moved ? NONE : state.slice;
}

const isFinished = () => Boolean(state.study) && state.resting && !needsWork(state.study);
