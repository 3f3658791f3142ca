// The actions that change labels. None of them leaves the study, so none can label one unseen.

const canShow = (answer) => !isSlice(answer) || Boolean(axialImage(shownPictures(), answer));
const store = (work) => storeWork(state.reading, [[state.study, work]], state.rank);

// Records answers, given by rank, and goes to the next open level.
function answer(given) {
  if (!Object.values(given).every(canShow)) return say("A slice that cannot be shown cannot be a label. Choose another.");
  const work = workOn(state.study);
  store({ ...work, answers: Object.assign([...work.answers], given) });
  const open = rowsOf(state.study).filter(isOpen);
  const next = open.find((row) => row.rank > state.rank) ?? open[0];
  openLevel(next?.rank ?? state.rank);
  state.resting = true;
}

function answerAll(rows, answerOf) {
  answer(Object.fromEntries(rows.map((row) => [row.rank, answerOf(row)])));
}

function renumber(step) {
  if (isSettling()) return;
  const lost = rowsOf(state.study).find((row) => isSlice(row.answer) && !LEVELS[row.rank + step]);
  store(renumbered(workOn(state.study), step));
  openLevel(clamp(state.rank + step, 0, LEVELS.length - 1));
  const remark = lost ? ` The label of ${lost.level} is no longer a lumbar disc's. Undo brings it back.` : "";
  say(`The study is renumbered.${remark}`);
}

const LABELLING = {
  accept: () => answer({ [state.rank]: shownAnswer() }),
  acceptAll() {
    const proposed = rowsOf(state.study).filter((row) => isOpen(row) && row.proposal !== null);
    if (proposed.length) answerAll(proposed, (row) => row.proposal);
    else say("No pick is left to accept.");
  },
  labelAs(rank) {
    state.rank = Number(rank);
    answer({ [rank]: state.slice });
  },
  notScanned: () => answer({ [state.rank]: NONE }),
  reject: () => answer({ [state.rank]: REJECTED }),
  takeReader(reader) {
    answerAll(rowsOf(state.study).filter((row) => row.due), (row) => row.offers[reader].answer ?? REJECTED);
  },
  renumber: (step) => renumber(Number(step)),
  otherNumbering() {
    const { shift } = workOn(state.study);
    if (showsPicks() && state.study.other) renumber(shift === state.study.other.shift ? -shift : state.study.other.shift - shift);
  },
  reset() {
    store({ answers: noAnswers(), shift: 0 });
    openStudy(state.study);
    say("Your answers for this study are cleared. Undo brings them back.");
  },
};

function retrace(from, to) {
  const step = travel(state.reading, from, to);
  if (!step) return say(`There is nothing to ${from}.`);
  const study = STUDY_WITH_KEY.get(step.works[0][0]);
  if (state.scope.includes(study)) openStudy(study, step.rank);
  const subject = step.works.length > 1 ? counted(step.works.length, "study", "studies") : (study?.name ?? "a study of an earlier run");
  say(`${from === "undo" ? "Undid" : "Redid"} a change to ${subject}.`);
}

const HISTORY = {
  undo: () => retrace("undo", "redo"),
  redo: () => retrace("redo", "undo"),
};
