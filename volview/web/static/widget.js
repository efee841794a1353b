// The viewer as a notebook's widget, over the kernel's channel.

import { element } from "./elements.js";
import { mount } from "./viewer.js";

function render({ model, el }) {
  const hideStill = element("style", "", el);
  hideStill.textContent = `.${model.get("still")} { display: none !important; }`;
  // JupyterLab would otherwise take the keys for its own commands.
  el.dataset.lmSuppressShortcuts = "true";
  const send = (content) => {
    try {
      model.send(content);
    } catch {
      // The kernel is gone. The viewer notices that nothing answers, and says so.
    }
  };
  return mount(el, {
    takesWheel: false,
    waiting: "Waiting for the kernel, which is busy or out of reach. After a restart, run the cell again.",
    connect(onPacket, onClose) {
      const page = Math.random().toString(36).slice(2);
      const listen = (content, buffers) => {
        if (content.page === page) buffers?.length ? onPacket(buffers[0]) : onClose();
      };
      model.on("msg:custom", listen);
      send({ page, open: true });
      return {
        send: (text) => send({ page, text }),
        close() {
          model.off("msg:custom", listen);
          send({ page, open: false });
        },
      };
    },
  });
}

export default { render };
