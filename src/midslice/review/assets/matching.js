// From a label table's rows to the studies and slices of this page.

// A spreadsheet turns 0007 into 7.
const nameKey = (cell) => folded(fromCell(cell)).replace(/^0+(?=\d+$)/, "");
const fileKey = ({ slice, frame }) => `${fromCell(slice).normalize().trim().replace(/^\.\//, "")}\n${Number(frame) || 0}`;

// Gives {answers, problems}: a Map from each study to its five answers, and the rows left over.
function matchRows(rows) {
  const named = Map.groupBy(STUDIES.filter(isReadable), (study) => nameKey(study.cell));
  const answers = new Map();
  const problems = [];
  for (const own of Map.groupBy(rows, (row) => row.study).values()) {
    const study = studyOf(own, named.get(nameKey(own[0].study)) ?? []);
    const slices = study ? slicesByFile(study) : null;
    const found = answers.get(study) ?? noAnswers();
    for (const row of own) {
      const problem = study ? enter(row, slices, found) : `the study ${fromCell(row.study)} has no slices on this page`;
      if (problem) problems.push(`${row.where}: ${problem}.`);
    }
    if (found.some((answer) => answer !== null)) answers.set(study, found);
  }
  return { answers, problems };
}

function studyOf(rows, namesakes) {
  if (namesakes.length === 1) return namesakes[0];
  const holdsFile = (study) => rows.some((row) => row.slice.startsWith(study.files.start) && slicesByFile(study).has(fileKey(row)));
  return namesakes.find((study) => study.cell === rows[0].study) ?? STUDIES.filter(isReadable).find(holdsFile);
}

function slicesByFile({ files }) {
  return new Map(files.middles.map((_, slice) => [fileKey(fileOf(files, slice)), slice]));
}

// Puts one row among a study's answers, or says why it cannot.
function enter(row, slices, answers) {
  const rank = LEVELS.indexOf(LEVEL_SPELLINGS[row.level.toUpperCase().replace(/[\W_]/g, "")]);
  if (rank < 0) return `${row.level || "an empty level"} is not a lumbar disc`;
  const answer = row.answer ?? (NOT_SCANNED.includes(row.slice.toLowerCase()) ? NONE : slices.get(fileKey(row)));
  if (answer === undefined) return `${fromCell(row.slice)} is not one of the files that this page shows`;
  if (answers[rank] !== null && answers[rank] !== answer) return `${LEVELS[rank]} has a label already`;
  answers[rank] = answer;
  return "";
}
