// Saving a label table, opening one to go on, and opening two to settle them.

const MOST_TABLE_BYTES = 100 * 2 ** 20;

function tableRows(study) {
  return labelled(rowsOf(study)).map(({ level, answer }) => ({
    study: study.cell,
    level,
    ...(answer === NONE ? { slice: NONE } : fileOf(study.files, answer)),
    reader: asCell(state.reading.reader),
  }));
}

// The reader and the time are in the name, so that no table is saved over another.
function tableName() {
  const { audit, reading, scope } = state;
  const kind = audit ? `audit-${scope.length}-seed-${audit.seed}` : isSettling() ? "settled" : "labels";
  const reader = reading.reader.replace(/[^\p{L}\p{N}]+/gu, "-");
  const time = new Date().toLocaleString("sv").replace(" ", "-").replaceAll(":", "");
  return [kind, reader, reading.mode === "blinded" && "blinded", time].filter(Boolean).join("-") + ".csv";
}

function download(studies) {
  const rows = studies.toSorted(byName).flatMap(tableRows);
  if (!rows.length) return say("There is nothing to save: only the levels that you answer become labels.");
  const name = tableName();
  html("a", { href: URL.createObjectURL(new Blob([writeCsv(rows)], { type: "text/csv" })), download: name }).click();
  say(`Downloading ${name}, with ${counted(rows.length, "label")}.`);
}

function save() {
  const conflict = (study) => contradiction(rowsOf(study));
  const isGap = (row) => (state.audit ? row.due && !isLabel(row.answer) : isSettling() && isOpen(row));
  const gaps = (study) => rowsOf(study).filter(isGap).map((row) => row.level).join(", ");
  const impossible = state.scope.filter(conflict);
  const sound = state.scope.filter((study) => !conflict(study));
  const unfinished = sound.filter(gaps);
  if (!impossible.length && !unfinished.length) return download(sound);

  const warning = (studies, text, detail) =>
    studies.length ? [`In ${counted(studies.length, "study", "studies")}, ${text}`, firstFew(studies.map((study) => `${study.name}: ${detail(study)}`))] : [];
  const gapText = state.audit
    ? "a level has no label. An audit that skips the hard discs flatters the method."
    : "a disagreement is not settled. Such a level is left out of the table.";
  const content = [
    ...warning(impossible, "the labels contradict each other. Such a study is left out of the table.", conflict),
    ...warning(unfinished, gapText, gaps),
  ];
  ask("Before you save", content, {
    "Show the first": () => openStudy(impossible[0] ?? unfinished[0]),
    [impossible.length ? "Save the other studies" : "Save anyway"]: () => download(sound),
  });
}

// Gives {name, readers, answers, problems}. Throws an error whose message names the file.
async function readTable(file) {
  try {
    if (file.size > MOST_TABLE_BYTES) throw new Error("It is past the limit of 100 MB for a table.");
    const rows = readCsv(await file.text());
    if (!rows.length) throw new Error("It holds no labels.");
    const names = rows.map((row) => fromCell(row.reader)).filter(Boolean);
    const readers = [...Map.groupBy(names, folded).values()].map(([first]) => first);
    return { name: file.name, readers, ...matchRows(rows) };
  } catch (error) {
    throw new Error(`${file.name}: ${error.message}`);
  }
}

async function withTables(files, use) {
  await Promise.all(files.map(readTable)).then(
    (tables) => confirmProblems(tables, () => use(...tables)),
    (error) => ask("The table cannot be opened", [error.message], { Close: null }),
  );
  draw();
}

function confirmProblems(tables, proceed) {
  const problems = tables.flatMap(({ name, problems }) => problems.map((problem) => `${name}. ${problem}`));
  if (!problems.length) return proceed();
  const text = `${counted(problems.length, "label")} cannot be placed, and will not be in a table that you save here. Keep the original.`;
  const canProceed = tables.every((table) => table.answers.size);
  ask("Some labels do not fit this page", [text, firstFew(problems)], { ...(canProceed && { "Open the rest": proceed }), Cancel: null });
}

function openTable(table) {
  const { reader, mode } = state.chosen;
  const adoptAs = (name) => () => {
    if (name !== reader || isSettling()) beginReading(readingFor(name, mode === "blinded" ? mode : "review"), state.audit);
    adopt(table);
  };
  if (table.readers.every((name) => folded(name) === folded(reader))) return adoptAs(reader)();
  ask("Whose labels are these?", [`${table.name} was labelled by ${table.readers.join(", ")}, and you are reading as ${reader}.`], {
    ...(table.readers.length === 1 && { [`Go on as ${table.readers[0]}`]: adoptAs(table.readers[0]) }),
    [`Copy them to ${reader}`]: adoptAs(reader),
    Cancel: null,
  });
}

// Adds a table's answers to the reader's own, as one step to undo.
function adopt({ name, answers }) {
  const merge = (choose) => () => {
    const changes = [...answers].map(([study, theirs]) => {
      const merged = workOn(study).answers.map((own, rank) => choose(own, theirs[rank]));
      return [study, { answers: merged, shift: shiftBehind(study, merged) }];
    });
    storeWork(state.reading, changes, 0);
    beginReading(state.chosen, state.audit);
    const labels = [...answers.values()].flat().filter(isLabel).length;
    say(`Opened ${name}, with ${counted(labels, "label")} in ${counted(answers.size, "study", "studies")}.`);
  };
  const differing = [...answers].flatMap(([study, theirs]) => {
    const own = workOn(study).answers;
    const differs = (_, rank) => own[rank] !== null && theirs[rank] !== null && own[rank] !== theirs[rank];
    return LEVELS.filter(differs).map((level) => `${study.name}: ${level}`);
  });
  const keepOwn = merge((own, theirs) => own ?? theirs);
  if (!differing.length) return keepOwn();
  ask("Which labels should stand?", [`${name} differs from your work in this browser at ${counted(differing.length, "level")}.`, firstFew(differing)], {
    "Keep those in the browser": keepOwn,
    "Take the table's": merge((own, theirs) => theirs ?? own),
    Cancel: null,
  });
}

function settle(...tables) {
  const readers = tables.map((table) => table.readers.join(", "));
  const pair = readers.every(Boolean) && readers[0] !== readers[1] ? readers : tables.map((table) => table.name);
  const reading = readingFor(state.chosen.reader, "settling", pair);
  const studies = new Set(tables.flatMap((table) => [...table.answers.keys()]));
  const both = [...studies].map((study) => [study.key, tables.map((table) => table.answers.get(study) ?? noAnswers())]);
  remember(`${reading.id}:opinions`, Object.fromEntries(both));
  beginReading(reading);
  say(`The tables differ at ${counted(state.scope.flatMap(rowsOf).filter((row) => row.due && row.agreed === null).length, "level")}.`);
}
