// Label tables as text. A row is {study, level, slice, frame, reader}, each cell as it is written.

// A leading apostrophe keeps text from being run as a formula, or read as an empty cell.
const isMissing = (cell) => MISSING.includes(cell.toLowerCase());
const needsApostrophe = (text) => /^'*(\s*[=+\-@]|[\t\r])/.test(text) || isMissing(text.replace(/^'+/, ""));
const asCell = (text) => (needsApostrophe(text) ? `'${text}` : text);
const fromCell = (cell) => (cell.startsWith("'") && needsApostrophe(cell) ? cell.slice(1) : cell);

const COLUMNS = ["study", "level", "slice", "frame", "reader"];
const REQUIRED_COLUMNS = COLUMNS.slice(0, 3);
const SEPARATORS = [",", ";", "\t", "|"];

function writeCsv(rows) {
  const columns = COLUMNS.filter((name) => name !== "frame" || rows.some((row) => row.frame));
  const quoted = (text) => (/[",;|\t\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const lines = rows.map((row) => columns.map((name) => quoted(String(row[name] ?? ""))));
  // Without the byte order mark, Excel misreads accents.
  return "\ufeff" + [columns, ...lines].map((cells) => cells.join(",") + "\n").join("");
}

// The rows below the header, each with its line number. Throws if there is no header.
function readCsv(text) {
  for (const separator of SEPARATORS) {
    const lines = splitCells(text, separator);
    const names = (cells) => cells.map((cell) => cell.toLowerCase());
    const top = lines.findIndex((cells) => REQUIRED_COLUMNS.every((name) => names(cells).includes(name)));
    if (top < 0) continue;
    const header = names(lines[top]);
    const named = (cells) => Object.fromEntries(COLUMNS.map((name) => [name, cells[header.indexOf(name)] ?? ""]));
    const rows = lines.map((cells, index) => ({ ...named(cells), where: `Line ${index + 1}` }));
    return rows.slice(top + 1).filter((row) => row.slice && !isMissing(row.slice) && row.slice.toLowerCase() !== "slice");
  }
  throw new Error("No header row names the columns study, level and slice. Open a CSV file that this page saved.");
}

function splitCells(text, separator) {
  const cell = new RegExp(`(?: *"((?:[^"]|"")*)" *|([^${separator}\\n]*))([${separator}\\n])`, "gy");
  const lines = [[]];
  for (const [, quoted, plain, end] of `${text.replace(/\r\n?/g, "\n")}\n`.matchAll(cell)) {
    lines.at(-1).push((quoted?.replaceAll('""', '"') ?? plain).trim());
    if (end === "\n") lines.push([]);
  }
  return lines;
}
