// Draws the axial and the sagittal image, and on them the slices, the discs and their names.

const NAMES_BEYOND = { "-2": "T11/T12", "-1": "T12/L1", 5: "S1/S2", 6: "S2/S3" };
const SAGITTAL_WIDTH_MM = 150;
const AT_A_DISC_MM = 10;

const PANES = {
  axial: new Pane($("axial"), {
    onStep: (step) => run("axialStep", step),
    onClick: () => {},
    onChange: () => drawImages(),
  }),
  sagittal: new Pane($("sagittal"), {
    onStep: (step) => run("sagittalStep", step),
    onClick: (point) => run("jump", nearestTile(shownPictures().slices, point)),
    onChange: () => drawImages(),
  }),
};

const discName = (rank) => LEVELS[rank] ?? NAMES_BEYOND[rank] ?? "";
const toneOf = (row) => (row.answer === null ? "proposed" : "labelled");

function drawControls(kind, series, shownName, slice, count) {
  const choose = ({ name }) => button(`${kind}Series`, name, { "aria-pressed": name === shownName }, name);
  $(kind).querySelector(".series").replaceChildren(...series.map(choose));
  Object.assign($(kind).querySelector(".stack input"), { max: Math.max(0, count - 1), value: slice });
}

function caption(kind, text, detail = "") {
  $(kind).querySelector(".caption").replaceChildren(html("b", {}, text), html("span", {}, detail));
}

function line(pane, ends, kind) {
  const [[x1, y1], [x2, y2]] = ends.map((end) => pane.toPixels(end));
  return svg("line", { x1, y1, x2, y2, class: kind });
}

function drawAxial(pictures, rows) {
  const pane = PANES.axial;
  const { slice, study } = state;
  const { name, tile } = axialImage(pictures, slice) ?? {};
  const span = tile && [tile.width, tile.height];
  pane.show(pictures, tile, span?.map((mm) => mm / 2), span);
  drawControls("axial", pictures.axial, name, slice, pictures.slices.length);
  const here = rows.filter((row) => row.slice === slice).map((row) => `${row.level} ${row.answer === null ? "pick" : "label"}`);
  const detail = tile ? here.join(", ") : "This file could not be read.";
  caption("axial", `Slice ${slice + 1} of ${pictures.slices.length}`, detail);
  $("place").textContent = pictures.placed ? `z ${pictures.heights[slice].toFixed(1)} mm` : "";
  $("file").textContent = fromCell(fileOf(study.files, slice).slice).split("/").at(-1);
  $("axial").classList.toggle("placed", pictures.placed);
  const marks = rows.filter((row) => row.slice !== null).map((row) => {
    return html("i", { class: toneOf(row), style: `left: ${(100 * row.slice) / Math.max(1, pictures.slices.length - 1)}%` });
  });
  $("axial").querySelector(".marks").replaceChildren(...marks);

  // Short ticks at the edges show where the sagittal image lies, and leave the canal clear.
  const side = PANES.sagittal.tile;
  const cut = tile && side && state.lines && cutLine(side, tile)?.map((end) => onTile(tile, inPatient(side, end)));
  if (cut) pane.overlay.append(...[cut, cut.toReversed()].map(([a, b]) => line(pane, [a, between(a, b, 0.04)], "shown")));
}

function drawSagittal(pictures, rows) {
  const pane = PANES.sagittal;
  const series = seriesNamed(pictures.sagittal, state.sagittalSeries);
  if (!series) return pane.show();
  const tile = series.tiles[state.sagittalSlice];
  // Every series is framed as the first is, so that the anatomy stays put when they are switched.
  const first = pictures.sagittal[0].tiles[0];
  const focus = inPatient(first, [onTile(first, pictures.middle)[0], first.height / 2]);
  pane.show(pictures, tile, onTile(tile, focus), [Math.min(SAGITTAL_WIDTH_MM, first.width), first.height]);
  drawControls("sagittal", pictures.sagittal, series.name, state.sagittalSlice, series.tiles.length);
  caption("sagittal", `${state.sagittalSlice + 1} of ${series.tiles.length}`, tile.readable ? "" : "This file could not be read.");
  if (!state.lines) return;
  const cuts = pictures.slices.map((slice) => cutLine(tile, slice));
  const discs = showsPicks() ? namedDiscs(pictures) : [];
  // A level's line needs no name of its own where it runs through the disc of that name.
  const isAtItsDisc = (row) =>
    discs.some(({ rank, centre }) => rank === row.rank && distanceTo(pictures.slices[row.slice], centre) < AT_A_DISC_MM);
  const current = rows[state.rank];
  const disputed = isSettling() && isOpen(current) ? current.offers.filter(({ answer }) => cuts[answer]) : [];
  pane.overlay.append(
    ...cuts.filter(Boolean).map((cut) => line(pane, cut, "slice")),
    ...rows.filter((row) => cuts[row.slice]).map((row) => namedLine(pane, cuts[row.slice], toneOf(row), !isAtItsDisc(row) && row.level)),
    ...disputed.map(({ name, answer }, reader) => namedLine(pane, cuts[answer], "uncertain", name, 60 * reader)),
    ...(cuts[state.slice] ? [line(pane, cuts[state.slice], "shown")] : []),
    ...discs.map((disc) => discMark(pane, disc)),
  );
}

// The name sits at the front, where angled slices fan out, or where the line enters the pane.
function namedLine(pane, cut, tone, name, indent = 0) {
  const [front, back] = cut.map((end) => pane.toPixels(end));
  const [x, y] = between(front, back, (indent + Math.max(0, 6 - front[0])) / (back[0] - front[0] || 1));
  return svg("g", { class: tone }, line(pane, cut, ""), name && svg("text", { x, y: y - 6 }, name));
}

// The discs under the reader's numbering. `otherRank` is given while the doubt stands.
function namedDiscs(pictures) {
  const { shift } = workOn(state.study);
  const { other } = state.study;
  const isOther = shift === other?.shift;
  const inDoubt = other && !shift && needsWork(state.study);
  return (isOther ? pictures.other_discs : pictures.discs).map((disc) => {
    const rank = LEVELS.indexOf(disc.level) + (isOther ? 0 : shift);
    return { ...disc, rank, otherRank: inDoubt ? rank + other.shift : null };
  });
}

// A dot marks each end of the disc's mid-height, which leaves the disc itself clear.
function discMark(pane, { centre, back, rank, otherRank }) {
  const ends = [between(back, centre, 2), back].map((point) => pane.toPixels(onTile(pane.tile, point)));
  const [x, y] = [Math.max(ends[0][0] - 8, 58), ends[0][1] - 4];
  const doubt = otherRank !== null && svg("tspan", { x, dy: 17 }, `or ${discName(otherRank)}`);
  const dots = ends.map(([cx, cy]) => svg("circle", { cx, cy, r: 2.5 }));
  return svg("g", { class: "disc" }, ...dots, svg("text", { x, y, "text-anchor": "end" }, discName(rank), doubt));
}

function drawImages() {
  const pictures = state.reading && shownPictures();
  $("viewer").classList.toggle("empty", !pictures);
  if (!pictures) return Object.values(PANES).forEach((pane) => pane.show());
  $("viewer").classList.toggle("axial-only", !pictures.sagittal.length);
  $("lines").setAttribute("aria-pressed", state.lines);
  const rows = rowsOf(state.study);
  drawSagittal(pictures, rows);
  drawAxial(pictures, rows);
}
