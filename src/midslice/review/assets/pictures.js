// Loads a study's pictures, and where they lie, from the review folder when it is first shown.

const STUDIES_KEPT = 4;

// By the study's key: {status, ...}, where the status is "loading", "ready" or "missing".
const loadedPictures = new Map();

// A local page may not fetch a file, but it may run one. Each study's script calls this.
function describePictures(key, description) {
  Object.assign(loadedPictures.get(key) ?? {}, description);
}

function loading(element, source) {
  return new Promise((resolve, reject) => Object.assign(element, { onload: resolve, onerror: reject, src: source }));
}

async function loadPictures(study, pictures) {
  const script = document.head.appendChild(document.createElement("script"));
  await loading(script, study.script).finally(() => script.remove());
  pictures.images = pictures.sheets.map(() => new Image());
  await Promise.all(pictures.images.map((image, sheet) => loading(image, pictures.sheets[sheet])));
  // A slice's place is that of the first series that has it.
  pictures.slices = study.files.middles.map((_, slice) => pictures.axial.map(({ tiles }) => tiles[slice]).find(Boolean));
}

function picturesOf(study) {
  const pictures = loadedPictures.get(study.key) ?? { status: "loading" };
  const isNew = !loadedPictures.delete(study.key);
  loadedPictures.set(study.key, pictures);
  if (loadedPictures.size > STUDIES_KEPT) loadedPictures.delete(loadedPictures.keys().next().value);
  if (isNew) {
    loadPictures(study, pictures)
      .then(() => "ready", () => "missing")
      .then((status) => {
        pictures.status = status;
        document.dispatchEvent(new CustomEvent("pictures", { detail: study }));
      });
  }
  return pictures;
}

// Draws a tile with its top left corner at (x, y), at `scale` pixels per mm.
function paint(canvas, pictures, tile, x, y, scale) {
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  const source = [0, tile.top, tile.columns, tile.rows];
  context.drawImage(pictures.images[tile.sheet], ...source, x, y, tile.width * scale, tile.height * scale);
}
