// The actions that only change what is shown.

const withPictures = (action) => (value) => shownPictures() && action(value);

function stepStudy(step) {
  const next = state.listed[state.listed.indexOf(state.study) + step];
  if (next) openStudy(next);
}

function nextUnfinished() {
  const here = state.listed.indexOf(state.study);
  return [...state.listed.slice(here + 1), ...state.listed].find((study) => study !== state.study && needsWork(study));
}

function showSagittalSlice(slice) {
  const series = seriesNamed(shownPictures().sagittal, state.sagittalSeries);
  if (series) state.sagittalSlice = clamp(slice, 0, series.tiles.length - 1);
}

function showSagittalSeries(name) {
  const { sagittal } = shownPictures();
  const place = centreOf(seriesNamed(sagittal, state.sagittalSeries).tiles[state.sagittalSlice]);
  state.sagittalSeries = name;
  state.sagittalSlice = nearestTile(seriesNamed(sagittal, name).tiles, place);
}

const nameAfter = (series, name) => series[(series.indexOf(seriesNamed(series, name)) + 1) % series.length].name;

const LOOKING = {
  axialSlice: withPictures((slice) => lookAt(Number(slice))),
  axialStep: withPictures((step) => lookAt(state.slice + Number(step))),
  axialSeries: (name) => (state.axialSeries = name),
  sagittalSlice: withPictures((slice) => showSagittalSlice(Number(slice))),
  sagittalStep: withPictures((step) => showSagittalSlice(state.sagittalSlice + Number(step))),
  sagittalSeries: withPictures(showSagittalSeries),
  otherSeries: withPictures(() => {
    const { axial, sagittal } = shownPictures();
    state.axialSeries = nameAfter(axial, state.axialSeries);
    if (sagittal.length) showSagittalSeries(nameAfter(sagittal, state.sagittalSeries));
  }),
  jump: withPictures(jumpTo),
  lines: () => (state.lines = !state.lines),

  level: withPictures((rank) => openLevel(Number(rank))),
  levelStep: withPictures((step) => openLevel(clamp(state.rank + step, 0, LEVELS.length - 1))),
  levelAndSlice: withPictures((value) => {
    const [rank, slice] = value.split(",").map(Number);
    openLevel(rank);
    lookAt(slice);
  }),
  addLevel: withPictures(() => {
    const missing = rowsOf(state.study).findLast((row) => !row.due && row.answer === null);
    if (missing) openLevel(missing.rank);
    else say("This study has all five levels.");
  }),
  otherSlice: withPictures(() => {
    const { proposal, offers } = currentRow();
    const slices = [...offers.map((offer) => offer.answer), proposal].filter(isSlice);
    if (slices.length) lookAt(slices[(slices.indexOf(state.slice) + 1) % slices.length]);
  }),

  study: (key) => openStudy(STUDY_WITH_KEY.get(key)),
  studyStep: (step) => stepStudy(Number(step)),
  nextUnfinished() {
    const next = nextUnfinished();
    if (next) openStudy(next);
    else say("No other listed study is left to review. Save the labels when you are done.");
  },
};
