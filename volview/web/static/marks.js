// Drawing the primitives of volview/interaction/overlay.py. Lengths are logical pixels.

const HALO_WIDTH = 1;
const TEXT_HEIGHT = 18;
const TEXT_MARGIN = 4;

function trace(context, points) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
}

function stroke(context, color, width, opacity) {
  Object.assign(context, { strokeStyle: color, lineWidth: width, globalAlpha: opacity, lineJoin: "round" });
  if (opacity) context.stroke();
}

const PAINTERS = {
  Line(context, { points, color, width, opacity, halo }) {
    trace(context, points);
    stroke(context, "black", width + 2 * HALO_WIDTH, halo);
    stroke(context, color, width, opacity);
  },
  Dot(context, { center, radius, fill, outline, width }) {
    context.beginPath();
    context.arc(...center, radius, 0, 2 * Math.PI);
    context.fillStyle = fill ?? "transparent";
    context.fill();
    stroke(context, outline, width, 1);
  },
  Text(context, { position: [x, y], text, is_centered, color }, [paneWidth, paneHeight]) {
    const width = context.measureText(text).width + 2 * TEXT_MARGIN;
    const left = Math.max(Math.min(x - is_centered * width / 2, paneWidth - width - TEXT_MARGIN), 0);
    const top = Math.max(Math.min(y - is_centered * TEXT_HEIGHT / 2, paneHeight - TEXT_HEIGHT - TEXT_MARGIN), 0);
    context.beginPath();
    context.roundRect(left, top, width, TEXT_HEIGHT, 3);
    context.fillStyle = "#00000096";
    context.fill();
    Object.assign(context, { fillStyle: color, textAlign: "left" });
    context.fillText(text, left + TEXT_MARGIN, top + TEXT_HEIGHT / 2 + 1);
  },
  Label(context, { position, text, align, color, opacity }) {
    Object.assign(context, { fillStyle: color, globalAlpha: opacity, textAlign: align });
    context.fillText(text, ...position);
  },
  Area(context, { points, colors, opacity }) {
    const across = points.map(([x]) => x);
    const gradient = context.createLinearGradient(Math.min(...across), 0, Math.max(...across), 0);
    colors.forEach((color, n) => gradient.addColorStop(n / Math.max(colors.length - 1, 1), color));
    Object.assign(context, { fillStyle: gradient, globalAlpha: opacity });
    trace(context, points);
    context.fill();
  },
  Raster(context, mark, _size, redraw) {
    mark.image ??= Object.assign(new Image(), { onload: redraw, src: mark.rgba });
    if (mark.image.complete) context.drawImage(mark.image, ...mark.corner, ...mark.size);
  },
};

/** Draw marks on a pane of a size. `redraw` is called if one has to be decoded first. */
export function drawMarks(context, marks, size, redraw) {
  Object.assign(context, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  for (const mark of marks) {
    PAINTERS[mark.kind](context, mark, size, redraw);
    context.globalAlpha = 1;
  }
}
