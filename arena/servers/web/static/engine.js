// Talking to the server: questions about a position, and the worker protocol.
"use strict";

async function post(path, body) {
  const response = await fetch(`api/${path}`, { method: "POST", body }).catch(() => {
    throw new Error("the server does not answer");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

const ask = (path, message) => post(path, JSON.stringify(message));

// One request at a time, over a WebSocket.
class Engine {
  constructor() {
    this.socket = null;
    this.waiting = null;
    this.count = 0;
  }

  // Resolves to the result, or to null if `drop` is called first.
  choose(request) {
    this.drop();
    return new Promise((resolve, reject) => {
      this.waiting = { id: String(++this.count), resolve, reject };
      this.send({ type: "choose", requestId: this.waiting.id, ...request });
    });
  }

  // The result then comes at once, with the best move so far.
  hurry() {
    if (this.waiting) this.send({ type: "cancel", requestId: this.waiting.id });
  }

  drop() {
    this.hurry();
    this.waiting?.resolve(null);
    this.waiting = null;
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
      if (reply.requestId === this.waiting?.id) this.settle(reply);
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
