// Draws the list of studies, the counts and the header.

// Only one page of rows exists at a time, so that thousands of studies are as quick as ten.
const ROWS_PER_PAGE = 100;
let listPage = 0;

// The list is narrow, so it drops the folders that all studies lie in.
const folderOf = (path) => path.slice(0, path.slice(0, -1).lastIndexOf("/") + 1);
const COMMON_FOLDER = STUDIES.reduce((folder, { name }) => {
  while (!name.startsWith(folder)) folder = folderOf(folder);
  return folder;
}, folderOf(STUDIES[0]?.name ?? ""));

const TASKS = {
  review: "For each disc, accept or choose the axial slice through its mid-height.",
  blinded: "For each disc, choose the axial slice through its mid-height. The method's picks are hidden.",
  settling: "Where the readers differ, choose the axial slice through the disc's mid-height.",
};

function readingName({ reader, mode, pair }) {
  return { review: reader, blinded: `${reader}, blinded`, settling: `${reader}, settling ${pair.join(" and ")}` }[mode];
}

function standing(study) {
  if (!isReadable(study)) return ["failed", CONCERNS.unreadable];
  const rows = rowsOf(study);
  const open = rows.filter(isOpen).length;
  if (contradiction(rows)) return ["failed", "Contradictory labels"];
  if (isDone(rows)) return ["labelled", "Reviewed"];
  if (rows.some((row) => row.answer !== null) || isSettling()) return ["proposed", `${counted(open, "level")} left`];
  return showsPicks() ? [study.concern, CONCERNS[study.concern]] : ["", "To label"];
}

function drawList() {
  const first = listPage * ROWS_PER_PAGE;
  const shown = state.listed.slice(first, first + ROWS_PER_PAGE);
  const rows = shown.map((study) => {
    const [tone, words] = standing(study);
    const attributes = { class: `row ${tone}`, "aria-current": study === state.study, tabindex: -1 };
    const parts = study.name.slice(COMMON_FOLDER.length).split(/(?<=\/)/);
    return button("study", study.key, attributes, html("b", {}, ...parts.flatMap((part) => [part, html("wbr", {})])), html("span", {}, words));
  });
  $("list").replaceChildren(...(rows.length ? rows : [html("p", {}, "No study matches.")]));
  $("pages").hidden = state.listed.length <= ROWS_PER_PAGE;
  $("page").textContent = `${(first + 1).toLocaleString("en")} to ${(first + shown.length).toLocaleString("en")}`;
}

function turnList(step) {
  listPage = clamp(listPage + Number(step), 0, Math.ceil(state.listed.length / ROWS_PER_PAGE) - 1);
  $("list").scrollTop = 0;
}

function drawCounts() {
  const studies = state.scope.filter(isReadable).map(rowsOf);
  const done = studies.filter(isDone).length;
  const labels = studies.reduce((sum, rows) => sum + (contradiction(rows) ? 0 : labelled(rows).length), 0);
  const order = { review: "Doubtful studies first", blinded: "By name", settling: "Disagreements first" }[state.reading.mode];
  $("scope").textContent = state.audit ? `Random sample, seed ${state.audit.seed}` : order;
  $("count").textContent = `${done.toLocaleString("en")} of ${counted(studies.length, "study", "studies")} reviewed`;
  Object.assign($("progress"), { max: studies.length || 1, value: done });
  $("save").textContent = labels ? `Save ${counted(labels, "label")}` : "Save labels";
  $("reader").textContent = readingName(state.reading);
  $("task").textContent = TASKS[state.reading.mode];
}

let drawn = {};

// The list and the counts are drawn only when they can have changed, which scrolling cannot do.
function draw({ onlyStudy = false } = {}) {
  if (!state.reading) return;
  const isNew = drawn.study !== state.study || drawn.listed !== state.listed;
  if (drawn.study !== state.study) Object.values(PANES).forEach((pane) => pane.reset());
  drawn = { study: state.study, listed: state.listed };
  drawStudy();
  if (onlyStudy && !isNew) return;
  if (isNew) listPage = Math.max(0, Math.floor(state.listed.indexOf(state.study) / ROWS_PER_PAGE));
  drawCounts();
  drawList();
  if (!isNew) return;
  $("list").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  const next = nextUnfinished();
  if (next) picturesOf(next);
}
