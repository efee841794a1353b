// The layout of the viewer. All behaviour is in Python: this shows what it is sent, and forwards events.

import { Connection } from "./connection.js";
import { Group } from "./controls.js";
import { element } from "./elements.js";
import { Pane } from "./pane.js";

const PANES = ["3D", "axial", "coronal", "sagittal"];

/**
 * Show a viewer in `parent`, and return the function that removes it.
 *
 * `host.connect(onPacket, onClose)` returns a channel with `send(text)` and `close()`. `host.waiting` is shown while
 * nothing answers. Unless `host.takesWheel`, the wheel scrolls the document until the viewer has been clicked.
 */
export function mount(parent, host) {
  const root = element("div", "volview", parent);
  const layout = element("div", "vv-layout", root);
  const send = (message) => {
    // Input that piled up during a silence would play out much later.
    if (connection.isAnswering || message.type === "resize") connection.send(message);
  };
  const takesWheel = () => host.takesWheel || root.matches(":focus-within");
  const panes = Object.fromEntries([...PANES, "plot"].map((name) => [name, new Pane(name, send, takesWheel)]));
  const groups = {};
  const addGroup = (name, className, holder) => {
    groups[name] = new Group(element("div", className, holder), send, panes.plot.element);
  };

  addGroup("tools", "vv-bar vv-tools", layout);
  const grid = element("div", "vv-panes", layout);
  for (const name of PANES) {
    const box = element("section", "vv-box", grid);
    box.dataset.name = name;
    addGroup(name, "vv-bar", box);
    box.append(panes[name].element);
  }
  addGroup("frames", "vv-bar vv-frames", layout);
  const side = element("aside", "vv-side", layout);
  addGroup("layers", "vv-form vv-layers", side);
  addGroup("tabs", "vv-tabs", side);
  addGroup("tab", "vv-form vv-tab", side);
  addGroup("status", "vv-bar vv-status", layout);
  const notice = element("div", "vv-notice", root, { hidden: true, role: "alert", textContent: host.waiting });

  function maximise(name) {
    grid.classList.toggle("vv-maximised", name !== null);
    for (const box of grid.children) box.hidden = name !== null && box.dataset.name !== name;
  }

  const connection = new Connection(host, {
    open() {
      maximise(null);
      for (const pane of Object.values(panes)) pane.reportSize();
    },
    answering(isAnswering) {
      if (notice.hidden === isAnswering) return;
      notice.hidden = isAnswering;
      for (const pane of Object.values(panes)) pane.cancelDrag();
    },
    packet(header, images) {
      for (const [name, color] of Object.entries(header.colors ?? {})) root.style.setProperty(`--${name}`, color);
      for (const [name, rows] of Object.entries(header.groups ?? {})) groups[name].show(rows);
      if ("maximised" in header) maximise(header.maximised);
      if (header.picture) panes[header.picture.pane].showPicture(header.picture, images);
      for (const [name, overlay] of Object.entries(header.panes ?? {})) panes[name].showOverlay(overlay);
    },
  });

  return () => {
    for (const pane of Object.values(panes)) pane.close();
    connection.close();
    root.remove();
  };
}
