// The dialogs that choose the reader, an audit's sample and the tables to open.

function chooseReader() {
  const readings = storedReadings();
  const released = untakenReleasedRows();
  const resume = (reading) => html("button", { value: reading.id, formnovalidate: "" }, `Go on as ${readingName(reading)}`);
  $("start").querySelector("form").reset();
  $("start-readings").replaceChildren(...readings.map(resume));
  $("start-cancel").hidden = !state.reading;
  $("start-released").hidden = !released.length;
  $("start-released-count").textContent = counted(released.length, "answer");
  showDialog("start", (id) => {
    const mode = $("start-blinded").checked ? "blinded" : "review";
    beginReading(readings.find((reading) => reading.id === id) ?? readingFor($("start-reader").value.trim(), mode));
    // That work was done with the picks in view.
    if (released.length && $("start-adopt").checked && showsPicks()) adoptReleased(released);
  });
}

// There is nothing to show until someone reads.
$("start").addEventListener("close", () => state.reading || chooseReader());

const auditAsked = () => ({
  size: $("audit-size").valueAsNumber,
  seed: $("audit-seed").valueAsNumber,
  blinded: $("audit-blinded").checked,
});

// So that the first study can be labelled as soon as the dialog closes.
function preloadSample() {
  if ($("audit-seed").validity.valid) picturesOf(randomSample(1, auditAsked().seed)[0]);
}
$("audit-seed").addEventListener("input", preloadSample);

function chooseAudit() {
  if (!AUDIT_POOL.length) return say("No study can be audited: each is unreadable or was used in training.");
  const left = STUDIES.length - AUDIT_POOL.length;
  $("audit-pool").textContent =
    `The draw is from ${counted(AUDIT_POOL.length, "study", "studies")}.` +
    (left ? ` It leaves out ${left.toLocaleString("en")} that could not be read or that the model was trained on.` : "");
  const last = state.audit ?? recall(`${state.chosen.id}:audit`) ?? { size: 50, seed: 1, blinded: true };
  Object.assign($("audit-size"), { max: AUDIT_POOL.length, value: Math.min(last.size, AUDIT_POOL.length) });
  $("audit-seed").value = last.seed;
  $("audit-blinded").checked = last.blinded;
  $("audit-leave").hidden = !state.audit;
  preloadSample();
  showDialog("audit", (answer) => {
    if (answer === "leave") return beginReading(state.chosen);
    remember(`${state.chosen.id}:audit`, auditAsked());
    const { reader } = state.chosen;
    beginReading(auditAsked().blinded ? state.chosen : readingFor(reader, "review"), auditAsked());
  });
}

$("table").addEventListener("change", ({ target }) => {
  withTables([...target.files], openTable);
  target.value = "";
});

const DIALOGS = {
  chooseReader,
  chooseAudit,
  save,
  open: () => $("table").click(),
  settle: () => showDialog("settle", () => withTables([$("settle-first").files[0], $("settle-second").files[0]], settle)),
  notes: () => ask("Notes on this study's files", state.study.notes, { Close: null }),
  help: () => showDialog("help", () => {}),
};
