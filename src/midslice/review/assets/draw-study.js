// Draws what is said of the current study: its levels, its notices and the buttons that label it.

const THUMBNAIL_PIXELS = 192;
const THUMBNAIL_MM = 130;

const answerName = (answer) => (isSlice(answer) ? `slice ${answer + 1}` : answer === NONE ? "not scanned" : "no label");

// The tone and the words of a level's badge. Once the reader has answered, the method's doubts are past.
function badge({ answer, agreed, proposal, pick, due }) {
  if (answer === REJECTED) return ["", "No label"];
  if (answer === NONE) return ["labelled", "✓ Not scanned"];
  if (answer !== null) return ["labelled", answer === agreed ? "✓ Agreed" : answer === proposal ? "✓ Accepted" : "✓ Labelled"];
  if (!pick) return due && isSettling() ? ["uncertain", "Readers differ"] : ["", due ? "To label" : ""];
  if (pick.status === "selected" && pick.doubt === "slice") return ["selected", "Near tie"];
  return [concernOf(pick), CONCERNS[concernOf(pick)]];
}

function thumbnail(pictures, row, slice, name = "") {
  if (!pictures.slices[slice]) return html("span", { class: "thumbnail" }, name && `${name}: ${answerName(slice)}`);
  const canvas = html("canvas", { width: THUMBNAIL_PIXELS, height: THUMBNAIL_PIXELS });
  const tile = axialImage(pictures, slice)?.tile;
  if (tile) {
    const scale = THUMBNAIL_PIXELS / Math.min(THUMBNAIL_MM, Math.max(tile.width, tile.height));
    paint(canvas, pictures, tile, ...[tile.width, tile.height].map((mm) => (THUMBNAIL_PIXELS - mm * scale) / 2), scale);
  }
  const attributes = {
    class: `thumbnail ${slice === row.slice ? toneOf(row) : ""}`,
    "aria-label": `Show slice ${slice + 1} for ${row.level}`,
    "aria-current": row.rank === state.rank && slice === state.slice,
  };
  return button("levelAndSlice", [row.rank, slice], attributes, canvas, html("span", {}, `${slice + 1} ${name}`));
}

function thumbnails(pictures, row) {
  if (isSettling() && isOpen(row)) return row.offers.map(({ name, answer }) => thumbnail(pictures, row, answer, name));
  const remark = (slice) => (slice in pictures.slabs && pictures.slabs[slice] !== pictures.slabs[row.slice] ? "Other slab" : "");
  if (row.slice !== null) return [row.slice - 1, row.slice, row.slice + 1].map((slice) => thumbnail(pictures, row, slice, remark(slice)));
  if (!row.due && row.answer === null) return [button("level", row.rank, { class: "add" }, `Add ${row.level}`)];
  const text = (row.answer ?? row.proposal) === NONE ? "No slice passes through this disc." : "No slice is chosen.";
  return [html("p", {}, text)];
}

function levelCard(pictures, row) {
  const [tone, words] = badge(row);
  const hint = `Label the slice shown as ${row.level} (${row.rank + 1})`;
  const head = html(
    "div",
    { class: "head" },
    button("level", row.rank, { class: "name" }, row.level),
    html("span", { class: `badge ${tone}` }, words),
    button("labelAs", row.rank, { class: "here", title: hint, "aria-label": hint }, "Put here"),
  );
  const attributes = { class: "card", "data-action": "level", "data-value": row.rank, "aria-current": row.rank === state.rank };
  return html("section", attributes, head, html("div", { class: "thumbnails" }, ...thumbnails(pictures, row)));
}

// A reason that every level gives is about the study, and is shown once.
function sharedReason({ picks }) {
  return new Set(picks.map((pick) => pick.reason)).size === 1 ? picks[0].reason : "";
}

function notices(study, rows) {
  const notice = (tone, ...content) => html("p", { class: `notice ${tone}` }, ...content);
  const lacksPictures = isReadable(study) && picturesOf(study).status === "missing";
  const problems = [
    !storageWorks && "This browser cannot store your work. Save the labels before you close the page.",
    lacksPictures && "This study's images are missing, so it cannot be labelled. Keep review.html beside the review folder that was written with it.",
    contradiction(rows) ? `${contradiction(rows)} This study cannot be saved until that is mended.` : clash(rows),
  ];
  const list = problems.filter(Boolean).map((text) => notice("failed", text));
  if (isReadable(study) && !showsPicks()) return list;
  if (study.doubt && (study.other || !isDone(rows))) {
    const text = workOn(study).shift === study.other?.shift ? "Back to the first numbering" : "Use the other numbering";
    list.push(notice("uncertain", html("span", {}, study.doubt), study.other && button("otherNumbering", "", {}, html("kbd", {}, "O"), text)));
  }
  const reason = sharedReason(study).replace(study.doubt, "").trim();
  return reason && !isDone(rows) ? [...list, notice(study.concern, reason)] : list;
}

function levelRemarks(study, { level, pick, answer, offers }) {
  const reason = pick?.reason.replace(sharedReason(study), "").replace(study.doubt, "").trim();
  const confidence = pick?.confidence == null ? "" : `Confidence ${Math.floor(100 * pick.confidence)}%.`;
  const text = answer === null ? [confidence, reason].filter(Boolean).join(" ") : "";
  const offer = ({ name, answer }) => isSlice(answer) && button("axialSlice", answer, {}, `${name}: ${answerName(answer)}`);
  return [html("b", {}, level), ...offers.map(offer), html("span", {}, text)].filter(Boolean);
}

function drawButtons(pictures, rows) {
  for (const control of document.querySelectorAll("footer [data-action]")) {
    control.disabled = control.dataset.action in LABELLING && !pictures;
  }
  const { undo, redo } = storedHistory(state.reading);
  $("undo").disabled = !undo.length;
  $("redo").disabled = !redo.length;
  const answer = pictures && shownAnswer();
  $("accepted").textContent = pictures ? `${LEVELS[state.rank]}: ${answerName(answer)}` : "";
  const canAcceptAll = showsPicks() && rows.some((row) => isOpen(row) && row.proposal !== null);
  $("accept-all").hidden = !canAcceptAll || isFinished();
  $("next").hidden = !$("accept-all").hidden;
  document.querySelector("footer").classList.toggle("finished", isFinished());
  $("renumbering").hidden = isSettling();
  const take = (name, reader) => button("takeReader", reader, {}, `All as ${name}`);
  $("readers").replaceChildren(...state.reading.pair.map(take));
}

function drawStudy() {
  const { study } = state;
  const pictures = shownPictures();
  const rows = study ? rowsOf(study) : [];
  const facts = study ? [study.pseudonym, study.scanner, study.synthetic && "synthetic", study.in_training && "used in training"] : [];
  $("name").textContent = study?.name ?? "No studies";
  $("about").textContent = facts.filter(Boolean).join(" · ");
  $("notes").hidden = !study?.notes.length;
  $("notes").textContent = counted(study?.notes.length ?? 0, "note");
  $("notices").replaceChildren(...(study ? notices(study, rows) : []));
  $("levels").replaceChildren(...(pictures ? rows.map((row) => levelCard(pictures, row)) : []));
  $("remarks").replaceChildren(...(pictures ? levelRemarks(study, rows[state.rank]) : []));
  drawButtons(pictures, rows);
  drawImages();
  $("viewer").setAttribute("aria-busy", Boolean(study) && isReadable(study) && picturesOf(study).status === "loading");
}
