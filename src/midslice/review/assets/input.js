// Keys and clicks, turned into actions.

const VIEWING = {
  zoomIn: (kind) => PANES[kind].magnify(1.25),
  zoomOut: (kind) => PANES[kind].magnify(0.8),
  resetView: (kind) => PANES[kind].reset(),
};
const LIST = { turnList, toggleList: () => document.body.classList.toggle("list-toggled") };
const ACTIONS = { ...LOOKING, ...VIEWING, ...LIST, ...LABELLING, ...HISTORY, ...DIALOGS };

// Each key's action and its value.
const KEYS = {
  a: ["accept"],
  "shift+a": ["acceptAll"],
  ...Object.fromEntries(LEVELS.map((_, rank) => [rank + 1, ["labelAs", rank]])),
  n: ["notScanned"],
  x: ["reject"],
  "[": ["renumber", -1],
  "]": ["renumber", 1],
  o: ["otherNumbering"],
  backspace: ["reset"],
  arrowleft: ["axialStep", -1],
  arrowright: ["axialStep", 1],
  arrowup: ["levelStep", -1],
  arrowdown: ["levelStep", 1],
  ",": ["sagittalStep", -1],
  ".": ["sagittalStep", 1],
  c: ["otherSlice"],
  "+": ["addLevel"],
  t: ["otherSeries"],
  l: ["lines"],
  z: ["zoomIn", "axial"],
  "shift+z": ["zoomOut", "axial"],
  k: ["studyStep", -1],
  j: ["studyStep", 1],
  u: ["undo"],
  "shift+u": ["redo"],
  "control+z": ["undo"],
  "control+shift+z": ["redo"],
  "control+y": ["redo"],
  s: ["save"],
  "control+s": ["save"],
  "?": ["help"],
};

function run(action, value) {
  say("");
  if (action in LABELLING && !shownPictures()) say("Nothing can be labelled until its images are shown.");
  else ACTIONS[action](value);
  draw({ onlyStudy: action in LOOKING || action in VIEWING });
}

function actionFor(event) {
  const key = event.key.toLowerCase();
  // Many keyboards need AltGr or Option for the brackets.
  if (key === "[" || key === "]") return event.metaKey ? undefined : KEYS[key];
  if (event.altKey) return undefined;
  if (key === "enter") return isFinished() ? ["nextUnfinished"] : ["accept"];
  const control = event.ctrlKey || event.metaKey ? "control+" : "";
  return (event.shiftKey && KEYS[`${control}shift+${key}`]) || KEYS[control + key];
}

document.addEventListener("keydown", (event) => {
  if (!state.reading || document.querySelector("dialog[open]") || event.target.matches("input")) return;
  if (event.key === "Enter" && event.target.matches("button")) return;
  const [action, value] = actionFor(event) ?? [];
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not label what nobody has seen.
  if (!event.repeat || action.endsWith("Step")) run(action, value);
});

// Buttons and sliders keep no focus from the mouse, so that the keys go on working.
document.addEventListener("mousedown", (event) => {
  if (!event.target.closest("[data-action], .frame")) return;
  event.preventDefault();
  document.activeElement.blur();
});
document.addEventListener("pointerup", () => document.activeElement.matches("[type=range]") && document.activeElement.blur());

document.addEventListener("click", ({ target, detail }) => {
  const { action, value } = target.closest("[data-action]")?.dataset ?? {};
  // The second click of a double click would land on the next level, which nobody has seen.
  if (!action || (detail > 1 && (action in LABELLING || action === "nextUnfinished"))) return;
  run(action, value);
  // On a narrow screen the list covers the images.
  if (action === "study" && getComputedStyle($("studies")).position === "absolute") run("toggleList");
});

for (const kind of Object.keys(PANES)) {
  $(kind).querySelector(".stack input").addEventListener("input", ({ target }) => run(`${kind}Slice`, target.value));
}

$("search").addEventListener("input", ({ target }) => {
  const text = target.value.trim().toLowerCase();
  state.listed = state.scope.filter((study) => `${study.name}\n${study.pseudonym}`.toLowerCase().includes(text));
  if (state.listed.length && !state.listed.includes(state.study)) openStudy(state.listed[0]);
  draw();
});
$("search").addEventListener("keydown", ({ key, target }) => ["Enter", "Escape"].includes(key) && target.blur());
