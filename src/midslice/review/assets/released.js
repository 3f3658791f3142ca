// Work that the page of midslice 0.1.0 left in this browser. It is read, and never changed.
//
// That page kept a study's picks as [{level, slice, verdict}] under a key of its own. The embedded
// list gives each such key with the files that its slice numbers stood for.

function releasedRows() {
  return embedded("released").flatMap(({ key, cell, files }) => {
    const picks = guarded(() => JSON.parse(localStorage.getItem(`midslice:${key}`))) ?? [];
    return picks
      .filter(({ verdict }) => verdict !== "open")
      .map(({ level, slice, verdict }) => ({
        study: cell,
        level,
        where: fromCell(cell),
        ...(verdict === "slice" ? fileOf(files, slice) : { slice: verdict, answer: verdict === "none" ? NONE : REJECTED }),
      }));
  });
}

// It has no reader's name, so it is offered until one reader has taken it.
const untakenReleasedRows = () => (recall(`${FOLDER}:released`) ? [] : releasedRows());

function adoptReleased(rows) {
  const table = { name: "the earlier page's work", ...matchRows(rows) };
  confirmProblems([table], () => {
    remember(`${FOLDER}:released`, true);
    adopt(table);
  });
}
