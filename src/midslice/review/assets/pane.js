// One large image, with its zoom, pan, brightness and contrast, and the gestures that change them.

const MOST_ZOOM = 12;
const CLICK_PIXELS = 5;
const WHEEL_PIXELS_PER_SLICE = 40;
const SWIPE_PIXELS_PER_SLICE = 16;

class Pane {
  pointers = new Map();
  travelled = 0;
  scrolled = 0;

  // `onStep` gets a number of slices, and `onClick` a point in the patient.
  constructor(root, { onStep, onClick, onChange }) {
    Object.assign(this, { root, onStep, onClick, onChange });
    [this.frame, this.canvas, this.overlay] = [".frame", "canvas", "svg"].map((part) => root.querySelector(part));
    [this.brightness, this.contrast] = root.querySelectorAll(".window input");
    this.reset();
    this.frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.frame.addEventListener("pointerdown", (event) => this.press(event));
    this.frame.addEventListener("pointermove", (event) => this.drag(event));
    this.frame.addEventListener("pointerup", (event) => this.release(event));
    this.frame.addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
    this.frame.addEventListener("contextmenu", (event) => event.preventDefault());
    root.querySelector(".window").addEventListener("input", onChange);
    new ResizeObserver(onChange).observe(this.frame);
  }

  reset() {
    Object.assign(this, { zoom: 1, pan: [0, 0] });
    this.brightness.value = this.contrast.value = 0;
  }

  // Keeps the point `about`, in pixels from the middle, where it is.
  magnify(factor, about = [0, 0]) {
    const zoom = clamp(this.zoom * factor, 0.5, MOST_ZOOM);
    this.pan = between(about, this.pan, zoom / this.zoom);
    this.zoom = zoom;
  }

  // At rest, `span` (width and height in mm) fits the pane, with the tile's point `focus` in the middle.
  show(pictures, tile, focus, span) {
    const size = [this.frame.clientWidth, this.frame.clientHeight];
    [this.canvas.width, this.canvas.height] = size.map((pixels) => pixels * devicePixelRatio);
    this.canvas.style.filter = `brightness(${2 ** this.brightness.value}) contrast(${2 ** this.contrast.value})`;
    this.overlay.replaceChildren();
    Object.assign(this, { tile, size });
    if (!tile) return;
    this.scale = this.zoom * Math.min(size[0] / span[0], size[1] / span[1]);
    this.origin = size.map((pixels, axis) => pixels / 2 + this.pan[axis] - focus[axis] * this.scale);
    paint(this.canvas, pictures, tile, ...[...this.origin, this.scale].map((value) => value * devicePixelRatio));
  }

  toPixels(place) {
    return place.map((mm, axis) => this.origin[axis] + mm * this.scale);
  }

  placeOf(event) {
    const { left, top } = this.frame.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? WHEEL_PIXELS_PER_SLICE : 1);
    if (!event.ctrlKey && !event.metaKey) return this.scroll(pixels / WHEEL_PIXELS_PER_SLICE);
    this.magnify(2 ** (-clamp(pixels, -30, 30) / 100), minus(this.placeOf(event), this.size.map((side) => side / 2)));
    this.onChange();
  }

  // A touchpad sends many small steps, which add up to a slice. A wheel's notch is one slice.
  scroll(slices) {
    this.scrolled += slices;
    if (Math.abs(this.scrolled) < 1) return;
    this.onStep(Math.sign(this.scrolled));
    this.scrolled = 0;
  }

  press(event) {
    this.frame.setPointerCapture(event.pointerId);
    this.travelled = this.pointers.size || event.button ? Infinity : 0;
    this.pointers.set(event.pointerId, this.placeOf(event));
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    const now = this.placeOf(event);
    const [right, down] = minus(now, before);
    const other = [...this.pointers.values()].find((place) => place !== before);
    this.pointers.set(event.pointerId, now);
    this.travelled += Math.hypot(right, down);
    if (this.travelled < CLICK_PIXELS) return;
    if (other) {
      this.magnify(Math.hypot(...minus(now, other)) / (Math.hypot(...minus(before, other)) || 1));
    } else if (event.buttons & 2 || event.shiftKey) {
      this.brightness.valueAsNumber -= down / 200;
      this.contrast.valueAsNumber += right / 200;
    } else if (event.pointerType === "touch" && this.zoom === 1) {
      this.scroll(down / SWIPE_PIXELS_PER_SLICE);
    } else {
      this.pan = [this.pan[0] + right, this.pan[1] + down];
    }
    this.onChange();
  }

  release(event) {
    if (!this.pointers.delete(event.pointerId) || this.travelled >= CLICK_PIXELS || !this.tile) return;
    this.onClick(inPatient(this.tile, minus(this.placeOf(event), this.origin).map((pixels) => pixels / this.scale)));
  }
}
