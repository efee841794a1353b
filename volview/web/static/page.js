// The viewer as a page of its own, over a WebSocket.

import { mount } from "./viewer.js";

mount(document.body, {
  takesWheel: true,
  waiting: "The connection to volview is lost. Trying again…",
  connect(onPacket, onClose) {
    const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
    socket.binaryType = "arraybuffer";
    socket.onmessage = (event) => onPacket(new DataView(event.data));
    socket.onclose = onClose;
    return {
      send: (text) => socket.readyState === WebSocket.OPEN && socket.send(text),
      close() {
        socket.onmessage = socket.onclose = null;
        socket.close();
      },
    };
  },
});
