// Restores the reader's work, and only then lets the page be used.

// Chromium silently discards a localStorage that a page opens before its navigation is complete:
// it reads as empty and keeps nothing. IndexedDB answers only after that moment.
const navigationComplete = async () => indexedDB.databases();

// Work done in another tab shows here too, so that neither overwrites the other.
function followOtherTabs({ key }) {
  if (!key?.startsWith(PREFIX)) return;
  remembered.delete(key.slice(PREFIX.length));
  if (!state.reading || !key.startsWith(PREFIX + state.reading.id)) return;
  if (key.endsWith(":opinions")) beginReading(state.chosen);
  // The history is written last, once for a change to any number of studies.
  if (key.endsWith(":history") || key.endsWith(":opinions")) draw();
}

function resume({ reading, audit, study, rank }) {
  beginReading(readingFor(reading.reader, reading.mode, reading.pair), audit);
  if (state.scope.includes(STUDY_WITH_KEY.get(study))) openStudy(STUDY_WITH_KEY.get(study), rank);
  draw();
}

document.addEventListener("pictures", ({ detail: study }) => {
  if (study !== state.study) return;
  findSlices();
  draw({ onlyStudy: true });
});

window.addEventListener("beforeunload", (event) => storageWorks || event.preventDefault());

Promise.allSettled([navigationComplete()]).then(() => {
  // Listening for changes opens the storage too.
  window.addEventListener("storage", followOtherTabs);
  const tab = recallTab();
  document.body.inert = false;
  if (tab) resume(tab);
  else chooseReader();
});
