// A connection that decodes packets in order, acknowledges them, and opens again when it is lost.

const QUIET_MS = 1500; // without an answer to input, after which the server is asked for one
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;

export class Connection {
  #host;
  #events;
  #channel = null;
  #expected = 0;
  #retryMs = FIRST_RETRY_MS;
  #timer = null;
  isAnswering = false;

  /** `events` has `open()`, `packet(header, images)` and `answering(isAnswering)`. */
  constructor(host, events) {
    this.#host = host;
    this.#events = events;
    this.#open();
  }

  send(message) {
    this.#channel?.send(JSON.stringify(message));
    if (message.type !== "ack") this.#timer ??= setTimeout(() => this.#ping(), QUIET_MS);
  }

  close() {
    this.#stopTimer();
    this.#channel?.close();
    this.#channel = null;
  }

  #open() {
    let shown = Promise.resolve();
    this.#expected = 0;
    this.#timer = setTimeout(() => this.#setAnswering(false), 2 * QUIET_MS);
    const channel = this.#host.connect((data) => {
      const { header, blobs } = unpack(data);
      if (header.number !== this.#expected++) return this.#reopen(); // a packet was lost
      this.#stopTimer();
      this.#retryMs = FIRST_RETRY_MS;
      const decoding = Promise.all(blobs.map((blob) => createImageBitmap(blob)));
      shown = shown.then(async () => {
        const images = await decoding;
        if (channel !== this.#channel) return;
        this.#setAnswering(true);
        this.#events.packet(header, images);
        this.send({ type: "ack", number: header.number });
        if (header.number === 0) this.#events.open();
      }).catch((error) => {
        console.error(error);
        this.#reopen();
      });
    }, () => this.#reopen());
    this.#channel = channel;
  }

  #reopen() {
    this.close();
    this.#setAnswering(false);
    this.#timer = setTimeout(() => this.#open(), this.#retryMs);
    this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
  }

  #ping() {
    this.#channel?.send(JSON.stringify({ type: "ping" }));
    this.#timer = setTimeout(() => {
      this.#setAnswering(false);
      this.#timer = setTimeout(() => this.#ping(), LAST_RETRY_MS);
    }, QUIET_MS);
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }

  #setAnswering(isAnswering) {
    this.isAnswering = isAnswering;
    this.#events.answering(isAnswering);
  }
}

/** Split a packet into its JSON and its images. */
function unpack(data) {
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  let end = 4 + data.getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)));
  const blobs = header.images.map((length) => new Blob([bytes.subarray(end, end += length)]));
  return { header, blobs };
}
