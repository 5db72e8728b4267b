// Talking to the server: questions about a position, and the worker protocol.
"use strict";

async function post(path, body, signal) {
  const response = await fetch(`api/${path}`, { method: "POST", body, signal }).catch(() => {
    throw new Error("the server does not answer");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

const ask = (path, message, signal) => post(path, JSON.stringify(message), signal);

// One request at a time, over a WebSocket.
class Engine {
  constructor() {
    this.socket = null;
    this.waiting = null;
    this.count = 0;
  }

  // `onSearching` is called once `hurry` would be heard.
  choose(request, signal, onSearching) {
    return new Promise((resolve, reject) => {
      const waiting = (this.waiting = { id: String(++this.count), resolve, reject, onSearching });
      // An agent may be unable to stop. A new connection has a worker that need not wait for it.
      signal.addEventListener("abort", () => this.waiting === waiting && this.hangUp());
      this.send({ type: "choose", requestId: waiting.id, ownMove: true, ...request });
    });
  }

  // A search then answers at once, with the best move so far.
  hurry() {
    if (this.waiting) this.send({ type: "cancel", requestId: this.waiting.id });
  }

  hangUp() {
    this.socket.onclose = null;
    this.socket.close();
    this.socket = this.waiting = null;
  }

  send(message) {
    if (!this.socket) this.connect();
    const socket = this.socket;
    const send = () => socket.send(JSON.stringify(message));
    if (socket.readyState === WebSocket.CONNECTING) socket.addEventListener("open", send);
    else send();
  }

  connect() {
    this.socket = new WebSocket(new URL("worker", location.href.replace(/^http/, "ws")));
    this.socket.onmessage = (event) => {
      const reply = JSON.parse(event.data);
      if (reply.requestId !== this.waiting?.id) return;
      if (reply.type === "searching") this.waiting.onSearching();
      else this.settle(reply);
    };
    this.socket.onclose = () => {
      this.socket = null;
      this.settle({ type: "error", message: "the connection to the server was lost" });
    };
  }

  settle(reply) {
    const waiting = this.waiting;
    this.waiting = null;
    if (reply.type === "error") waiting?.reject(new Error(reply.message));
    else waiting?.resolve(reply);
  }
}
