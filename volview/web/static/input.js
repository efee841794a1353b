// Forwarding the pointer, fingers, the wheel and keys.

const DOUBLE_MS = 400;
const DOUBLE_REACH = { mouse: 5, pen: 10, touch: 24 }; // pixels between the presses of a double click
const PER_NOTCH = [100, 3, 1]; // of a wheel, in pixels, lines and pages
const OWN_CTRL_KEYS = ["a", "s", "y", "z"];

function modifiers(event) {
  return { shift: event.shiftKey, ctrl: event.ctrlKey || event.metaKey, alt: event.altKey };
}

/** Send what happens in `target`, and return a function that takes back a drag that is under way. */
export function forwardInput(target, send, takesWheel) {
  const held = new Set();
  let lastPress = null;

  function sendAt(type, event, more) {
    const box = target.getBoundingClientRect();
    send({ type, x: event.clientX - box.left, y: event.clientY - box.top, ...modifiers(event), ...more });
  }

  function sendPointer(type, event) {
    sendAt(type, event, { button: event.button, finger: event.pointerType === "touch" ? event.pointerId : null });
  }

  function isNearLastPress(event) {
    return lastPress !== null &&
      Math.hypot(event.clientX - lastPress.clientX, event.clientY - lastPress.clientY) <
        DOUBLE_REACH[event.pointerType];
  }

  function isSecondPress(event) {
    return isNearLastPress(event) && held.size === 0 && event.button === lastPress.button &&
      event.timeStamp - lastPress.timeStamp < DOUBLE_MS;
  }

  function cancel() {
    held.clear();
    send({ type: "cancel" });
  }

  function keep(event) {
    event.preventDefault();
    event.stopPropagation();
  }

  target.onpointerdown = (event) => {
    const isSecond = isSecondPress(event);
    lastPress = isSecond || held.size ? null : event;
    held.add(event.pointerId);
    target.setPointerCapture(event.pointerId);
    target.focus({ preventScroll: true });
    keep(event);
    sendPointer(isSecond ? "double" : "press", event);
  };
  target.onpointermove = (event) => {
    if (!isNearLastPress(event)) lastPress = null;
    sendPointer("move", event);
  };
  target.onpointerup = (event) => {
    if (held.delete(event.pointerId)) sendPointer("release", event);
  };
  target.onpointercancel = cancel;
  target.onpointerleave = (event) => event.pointerType !== "touch" && send({ type: "leave" });
  target.oncontextmenu = keep;
  target.addEventListener("wheel", (event) => {
    if (!takesWheel()) return;
    keep(event);
    sendAt("wheel", event, { notches: Math.max(Math.min(-event.deltaY / PER_NOTCH[event.deltaMode], 100), -100) });
  }, { passive: false });
  target.onkeydown = (event) => {
    const { ctrl, alt } = modifiers(event);
    const isBrowsers = alt || /^(Tab|F\d+)$/.test(event.key) ||
      (ctrl && !OWN_CTRL_KEYS.includes(event.key.toLowerCase()));
    if (isBrowsers) return;
    keep(event);
    send({ type: "key", key: event.key, ...modifiers(event) });
  };
  return cancel;
}
