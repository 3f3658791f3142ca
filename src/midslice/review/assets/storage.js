// What the browser keeps. A reading is one reader's work on this folder in one mode:
// {id, reader, mode, pair}, where the mode is "review", "blinded" or "settling" a pair of readers.

// Chromium gives all local files one storage, so the page's own path tells copies of a folder apart.
const FOLDER = `folder:${location.host}${unescape(location.pathname)}`;
const PREFIX = "midslice-2:";
const UNDO_STEPS = 200;

// It also holds what a full or forbidden storage refuses, for as long as the page is open.
const remembered = new Map();
let storageWorks = true;

function guarded(use) {
  try {
    return use();
  } catch {
    storageWorks = false;
    return null;
  }
}

function recall(key) {
  if (!remembered.has(key)) remembered.set(key, guarded(() => JSON.parse(localStorage.getItem(PREFIX + key))));
  return remembered.get(key);
}

function remember(key, value) {
  remembered.set(key, value);
  guarded(() => (value === null ? localStorage.removeItem(PREFIX + key) : localStorage.setItem(PREFIX + key, JSON.stringify(value))));
}

// Who reads, the audit and the place belong to one tab, and survive its reload.
const recallTab = () => guarded(() => JSON.parse(sessionStorage.getItem(PREFIX + FOLDER)));
const rememberTab = (tab) => guarded(() => sessionStorage.setItem(PREFIX + FOLDER, JSON.stringify(tab)));

const storedReadings = () => recall(FOLDER) ?? [];

function readingFor(reader, mode, pair = []) {
  const fits = (reading) => folded(reading.reader) === folded(reader) && reading.mode === mode && `${reading.pair}` === `${pair}`;
  if (!storedReadings().some(fits)) {
    const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
    remember(FOLDER, [...storedReadings(), { id, reader, mode, pair }]);
  }
  return storedReadings().find(fits);
}

// A study's key covers its images and not its picks, so labels outlive a new run of the method.
// A renumbering applies only to the picks that it was made on.
function storedWork(reading, study) {
  const stored = recall(`${reading.id}:${study.key}`);
  if (!stored) return { answers: noAnswers(), shift: 0 };
  const [answers, shift, picksKey] = stored;
  return { answers, shift: picksKey === study.picks_key ? shift : shiftBehind(study, answers) };
}

const storedHistory = (reading) => recall(`${reading.id}:history`) ?? { undo: [], redo: [] };

// A step is {rank, works}, with each work under its study's key. Gives the step that reverses it.
function applyStep(reading, { rank, works }) {
  const before = works.map(([key]) => [key, recall(`${reading.id}:${key}`)]);
  for (const [key, work] of works) remember(`${reading.id}:${key}`, work);
  return { rank, works: before };
}

// Stores [study, work] pairs as one step to undo.
function storeWork(reading, changes, rank) {
  const works = changes
    .filter(([study, work]) => JSON.stringify(work) !== JSON.stringify(storedWork(reading, study)))
    .map(([study, { answers, shift }]) => [study.key, [answers, shift, study.picks_key]]);
  if (!works.length) return;
  const undo = [...storedHistory(reading).undo, applyStep(reading, { rank, works })];
  remember(`${reading.id}:history`, { undo: undo.slice(-UNDO_STEPS), redo: [] });
}

// Takes one step from the list "undo" or "redo" to the other, and gives it, or null.
function travel(reading, from, to) {
  const history = storedHistory(reading);
  if (!history[from].length) return null;
  const reverse = applyStep(reading, history[from].at(-1));
  remember(`${reading.id}:history`, { [from]: history[from].slice(0, -1), [to]: [...history[to], reverse] });
  return reverse;
}
