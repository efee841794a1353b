// Stepping through the frames of a movie by dragging, with the slider or the arrow keys, or by playing.

const { fps, frames } = JSON.parse(document.getElementById("movie").textContent);
const [canvas, button, slider] = ["canvas", "button", "input"].map((tag) => document.querySelector(tag));
let wanted = 0, isDecoding = false, player = null;

async function show(number) {
  slider.value = wanted = (Math.round(number) % frames.length + frames.length) % frames.length;
  if (isDecoding) return;
  isDecoding = true;
  while (canvas.dataset.frame !== String(wanted)) {
    const next = wanted, image = Object.assign(new Image(), { src: `data:image/webp;base64,${frames[next]}` });
    await image.decode();
    Object.assign(canvas, { width: image.width, height: image.height }).getContext("2d").drawImage(image, 0, 0);
    canvas.dataset.frame = next;
  }
  isDecoding = false;
}

function setPlaying(isPlaying) {
  clearInterval(player);
  player = isPlaying ? setInterval(() => show(wanted + 1), 1000 / fps) : null;
  button.textContent = isPlaying ? "Pause" : "Play";
}

canvas.onpointerdown = (press) => {
  const first = wanted, framesPerPixel = frames.length / (1.5 * Math.min(canvas.clientWidth, canvas.clientHeight));
  setPlaying(false);
  canvas.setPointerCapture(press.pointerId);
  // A turntable's camera moves to the right, so the near side of the volume moves to the left.
  canvas.onpointermove = (move) => show(first - (move.clientX - press.clientX) * framesPerPixel);
};
canvas.onlostpointercapture = () => canvas.onpointermove = null;
button.onclick = () => setPlaying(player === null);
slider.max = frames.length - 1;
slider.oninput = () => show(slider.valueAsNumber);
document.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  show(wanted + step);
};
show(0);
