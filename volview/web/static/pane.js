// A picture under its marks.

import { element } from "./elements.js";
import { forwardInput } from "./input.js";
import { drawMarks } from "./marks.js";

export class Pane {
  #name;
  #send;
  #picture;
  #overlay;
  #observer;
  #sprites = [];
  #marks = [];

  constructor(name, send, takesWheel) {
    this.#name = name;
    this.#send = send;
    this.element = element("div", "vv-pane", null, { tabIndex: 0, role: "application", ariaLabel: `The ${name} view` });
    this.element.dataset.pane = name;
    this.#picture = element("canvas", "vv-picture", this.element, { width: 0, height: 0 });
    this.#overlay = element("canvas", "vv-overlay", this.element);
    this.cancelDrag = forwardInput(this.element, (message) => send({ ...message, pane: name }), takesWheel);
    this.#observer = new ResizeObserver(() => this.reportSize());
    this.#observer.observe(this.element);
    this.#watchDensity();
  }

  reportSize() {
    const { clientWidth: width, clientHeight: height } = this.element;
    for (const canvas of [this.#picture, this.#overlay]) {
      Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    }
    Object.assign(this.#overlay, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.#drawOverlay();
    this.#send({ type: "resize", pane: this.#name, width, height, ratio: devicePixelRatio });
  }

  /** Show a whole picture, or a band of it between two fractions of its height. */
  showPicture({ size: [width, height], band: [from, to], is_exact, sprites }, images) {
    const canvas = this.#picture;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const top = Math.round(from * height), rows = Math.round(to * height) - top;
    const context = canvas.getContext("2d");
    context.clearRect(0, top, width, rows);
    context.drawImage(images[0], 0, top, width, rows);
    images[0].close();
    this.element.dataset.exact = is_exact;
    if (sprites) this.#sprites = sprites.map(([x, y, image], n) => [x, y, images[image] ?? this.#sprites[n][2]]);
  }

  showOverlay({ marks, cursor }) {
    this.#marks = marks;
    this.element.style.cursor = cursor;
    this.#drawOverlay();
  }

  close() {
    this.#observer.disconnect();
  }

  #drawOverlay() {
    const { width, height } = this.#overlay, context = this.#overlay.getContext("2d");
    context.resetTransform();
    context.clearRect(0, 0, width, height);
    const scale = height / this.#picture.height;
    // Until a resize has been answered, annotations and marks would be misplaced.
    if (this.#picture.height && Math.abs(scale * this.#picture.width - width) >= 2 * Math.max(scale, 1)) return;
    for (const [x, y, image] of this.#sprites) {
      context.drawImage(image, x * scale, y * scale, image.width * scale, image.height * scale);
    }
    context.scale(devicePixelRatio, devicePixelRatio);
    drawMarks(context, this.#marks, [width / devicePixelRatio, height / devicePixelRatio], () => this.#drawOverlay());
  }

  /** Follow the window to a screen of another density. */
  #watchDensity() {
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", () => {
      if (!this.element.isConnected) return;
      this.reportSize();
      this.#watchDensity();
    }, { once: true });
  }
}
