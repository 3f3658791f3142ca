"use strict";

const alphabet = new Intl.Collator("en", { numeric: true });

// Numbers come before text, and empty cells stay last whichever way the column is sorted.
function compare(a, b, sign) {
  const kind = (cell) => (cell.dataset.value ? 0 : cell.textContent ? 1 : 2);
  const order = kind(a)
    ? alphabet.compare(a.textContent, b.textContent)
    : a.dataset.value - b.dataset.value;
  return kind(a) - kind(b) || sign * order;
}

function sort(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const column = heading.cellIndex;
  const rows = [...table.tBodies[0].rows];
  rows.sort((a, b) => compare(a.cells[column], b.cells[column], sign));
  table.tBodies[0].replaceChildren(...rows);
}

// A row stays if it holds every word.
function filter(table, query, count) {
  const words = query.toLowerCase().split(/\s+/);
  const rows = [...table.tBodies[0].rows];
  let kept = 0;
  for (const row of rows) {
    const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
    if (!row.classList.toggle("filtered", !words.every((word) => text.includes(word)))) kept += 1;
  }
  const all = `${rows.length.toLocaleString("en")} rows`;
  count.value = kept < rows.length ? `${kept.toLocaleString("en")} of ${all}` : all;
}

function fold(box, button) {
  const folded = box.classList.toggle("folded");
  button.setAttribute("aria-expanded", !folded);
  button.textContent = folded ? "Show the table" : "Hide the table";
}

for (const box of document.querySelectorAll(".table")) {
  const table = box.querySelector("table");
  const headings = table.tHead.rows[0].cells;
  for (const heading of headings) heading.addEventListener("click", () => sort(table, heading));
  box.querySelector(".fold")?.addEventListener("click", (event) => fold(box, event.target));
  box.querySelector("input")?.addEventListener("input", (event) => {
    filter(table, event.target.value, box.querySelector("output"));
  });
  // A second column of row names sticks beside the first.
  new ResizeObserver(() => table.style.setProperty("--first", `${headings[0].offsetWidth}px`))
    .observe(headings[0]);
}

for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector("a").href = figure.querySelector("img").src;
}
document.body.classList.add("scripted");
