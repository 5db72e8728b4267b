// A Go or tic-tac-toe board, drawn in an <svg>. It knows no rules. One square is one unit wide.
"use strict";

const COLUMNS = "ABCDEFGHJKLMNOPQRST";
const FINGER_PIXELS = 32; // a tap on a smaller point has to be confirmed

function moveName(action, size) {
  if (action === size * size) return "pass";
  return COLUMNS[action % size] + (size - Math.floor(action / size));
}

function starPoints(size) {
  const inset = size > 11 ? 3 : 2;
  const middle = (size - 1) / 2;
  const lines = size < 8 ? [] : [inset, size - 1 - inset];
  if (size % 2 && size > 13) lines.push(middle);
  const points = lines.flatMap((row) => lines.map((column) => row * size + column));
  return size % 2 && size >= 5 ? [...points, middle * size + middle] : points;
}

class Board {
  // onPlay(action) is called for a click, or for Enter or Space, while the board is open.
  constructor(svg, onPlay = null) {
    this.svg = svg;
    this.cursor = null;
    if (!onPlay) return;
    const choose = (action) => (this.view?.open || this.view?.isMarking) && action !== null && onPlay(action);
    let isFinger = false;
    let wasAiming = false;
    svg.addEventListener("pointerdown", (event) => (isFinger = event.pointerType === "touch"));
    svg.addEventListener("click", (event) => {
      const action = this.actionAt(event);
      if (event.detail > 1 && !wasAiming) return; // the rest of a double click
      const isRough = isFinger && svg.getScreenCTM().a < FINGER_PIXELS;
      wasAiming = isRough && this.view?.open && action !== null && action !== this.aim;
      if (wasAiming) this.aimAt(action);
      else choose(action);
    });
    svg.addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse") this.hover(this.actionAt(event));
    });
    svg.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.hover(null));
    svg.addEventListener("keydown", (event) => {
      const step = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };
      if (event.key in step) this.moveCursor(...step[event.key]);
      else if (event.key === "Enter" || event.key === " ") choose(this.cursor);
      else return;
      event.preventDefault();
    });
  }

  // view: isGo, size and stones (1, -1 or 0), and perhaps last, dead, territory, ownership, hints,
  // notes, firstLabel: the number of tic-tac-toe's first square, open: the stone that a click would
  // place, isMarking: whether stones take clicks, and pending: a stone that is on its way.
  show(view) {
    const { isGo, size, stones } = view;
    if (this.view?.size !== size) this.cursor = Math.floor(size / 2) * (size + 1);
    const aim = view.open && stones === this.view?.stones ? this.aim : null;
    this.view = view;
    const margin = isGo ? 0.75 + size / 30 : 0.6;
    const side = size - 1 + 2 * margin;
    this.svg.setAttribute("viewBox", `${-margin} ${-margin} ${side} ${side}`);
    this.svg.classList.toggle("go", isGo);
    this.svg.classList.toggle("open", Boolean(view.open || view.isMarking));
    this.svg.replaceChildren();
    if (isGo) this.drawGoGrid(size, margin);
    else this.drawNoughtsGrid(view.firstLabel);

    const hasLast = view.last < size * size;
    if (hasLast && !isGo) this.square(view.last, 0.94, "last");
    const dead = new Set(view.dead);
    stones.forEach((stone, action) => stone && this.stone(action, stone).classList.toggle("dead", dead.has(action)));
    if (view.pending?.action < size * size) this.ghostOf(view.pending.action, view.pending.stone);
    if (hasLast && isGo) this.at(view.last, "circle", { r: 0.22, class: "last" });
    view.territory?.forEach((owner, action) => {
      if (owner && owner !== stones[action]) this.square(action, 0.34, `territory ${owner > 0 ? "black" : "white"}`);
    });
    view.ownership?.forEach((owner, action) => {
      const isNews = Math.abs(owner) >= 0.1 && Math.sign(owner) !== stones[action];
      if (isNews) this.square(action, 0.5 * Math.abs(owner), `ownership ${owner > 0 ? "black" : "white"}`);
    });
    for (const { move, mark } of view.hints ?? []) {
      if (move >= size * size) continue;
      const scale = isGo ? 1 : 0.55;
      this.at(move, "circle", { r: 0.44 * scale, class: "hint" });
      this.at(move, "text", { class: "hint-text", "font-size": isGo ? 0.38 : 0.14 }, mark);
    }
    view.notes?.forEach(({ text, isBest }, action) => {
      this.at(action, "text", { y: 0.38, class: isBest ? "note best" : "note" }, text);
    });
    this.ghost = this.aimMark = null;
    this.aimAt(aim);
    this.cursorMark = this.square(this.cursor, 0.98, "cursor");
  }

  drawGoGrid(size, margin) {
    const last = size - 1;
    const away = (margin + 0.47) / 2;
    const label = { class: "coordinate", "font-size": 0.17 + size / 75 };
    for (let line = 0; line < size; line++) {
      this.add("path", { d: `M${line} 0V${last}M0 ${line}H${last}`, class: "grid" });
      for (const edge of [-away, last + away]) {
        this.add("text", { x: line, y: edge, ...label }, COLUMNS[line]);
        this.add("text", { x: edge, y: line, ...label }, size - line);
      }
    }
    for (const point of starPoints(size)) this.at(point, "circle", { r: 0.085, class: "star" });
  }

  drawNoughtsGrid(firstLabel = 1) {
    for (let square = 0; square < 9; square++) {
      this.at(square, "text", { x: -0.37, y: -0.36, class: "label" }, square + firstLabel);
    }
    for (const line of [0.5, 1.5]) {
      this.add("path", { d: `M${line} -0.47V2.47M-0.47 ${line}H2.47`, class: "grid" });
    }
  }

  stone(action, stone) {
    if (this.view.isGo) {
      return this.at(action, "circle", { r: 0.47, class: `stone ${stone > 0 ? "black" : "white"}` });
    }
    if (stone < 0) return this.at(action, "circle", { r: 0.24, class: "stone nought" });
    return this.at(action, "path", { d: "M-.22-.22L.22.22M.22-.22L-.22.22", class: "stone cross" });
  }

  square(action, side, kind) {
    return this.at(action, "rect", { x: -side / 2, y: -side / 2, width: side, height: side, class: kind });
  }

  at(action, tag, attributes, text) {
    const { size } = this.view;
    const transform = `translate(${action % size} ${Math.floor(action / size)})`;
    return this.add(tag, { ...attributes, transform, "data-action": action }, text);
  }

  add(tag, attributes, text = "") {
    const element = document.createElementNS(this.svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return this.svg.appendChild(element);
  }

  actionAt(event) {
    if (!this.view) return null;
    const { size } = this.view;
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    const [column, row] = [point.x, point.y].map((place) => Math.round(place) | 0); // never -0
    return Math.min(column, row) >= 0 && Math.max(column, row) < size ? row * size + column : null;
  }

  hover(action) {
    if (this.ghost?.dataset.action === String(action)) return;
    this.ghost?.remove();
    this.ghost = null;
    if (action === null || !this.view.open || this.view.stones[action]) return;
    this.ghost = this.ghostOf(action, this.view.open);
  }

  ghostOf(action, stone) {
    const ghost = this.stone(action, stone);
    ghost.classList.replace("stone", "ghost");
    return ghost;
  }

  // A finger hides the point, so its row and column are drawn right across the board.
  aimAt(action) {
    this.aim = action;
    this.aimMark?.remove();
    this.hover(action);
    if (action === null) return;
    const { size } = this.view;
    const d = `M${action % size} 0V${size - 1}M0 ${Math.floor(action / size)}H${size - 1}`;
    this.aimMark = this.add("path", { d, class: "aim" });
  }

  moveCursor(right, down) {
    const { size, stones } = this.view;
    const within = (line) => Math.min(Math.max(line, 0), size - 1);
    this.cursor = within(Math.floor(this.cursor / size) + down) * size + within((this.cursor % size) + right);
    this.cursorMark.remove();
    this.cursorMark = this.square(this.cursor, 0.98, "cursor");
    const content = (this.view.isGo ? ["white", "empty", "black"] : ["O", "empty", "X"])[stones[this.cursor] + 1];
    const name = this.view.isGo ? moveName(this.cursor, size) : `square ${this.cursor + 1}`;
    this.svg.setAttribute("aria-label", `Board: ${name}, ${content}${this.view.dead?.includes(this.cursor) ? ", dead" : ""}`);
  }
}

const byId = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
