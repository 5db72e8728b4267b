// Any game's board, drawn in an <svg> from its description. It knows no rules. A cell is one unit wide.
"use strict";

const FINGER_PIXELS = 32; // a tap on a smaller cell has to be confirmed
const HEXAGON = [0, 1, 2, 3, 4, 5].map((k) => [Math.sin((k * Math.PI) / 3), -Math.cos((k * Math.PI) / 3)].map((x) => x / 3 ** 0.5));
const SQUARE = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];
// By side of the board: the corners of a cell that lie on it.
const HEXAGON_SIDES = { top: [5, 0, 1], right: [0, 1, 2], bottom: [4, 3, 2], left: [5, 4, 3] };
const SQUARE_SIDES = { top: [0, 1], right: [1, 2], bottom: [3, 2], left: [0, 3] };
const STROKES = { X: "M-.22-.22L.22.22M.22-.22L-.22.22", O: "M0-.25a.25.25 0 1 0 0 .5a.25.25 0 1 0 0-.5" };
const ARROWS = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

const byId = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// The moves that a click on `cell` fits, after one on any `picked` piece.
function movesAt(look, moves, cell, picked = null) {
  if (look.drops) return moves.filter(({ cells }) => cells.includes(cell));
  return moves.filter(({ cells }) => (picked === null ? cells[0] === cell : cells[0] === picked && cells.at(-1) === cell));
}

class Board {
  // onCell(cell) is called for a click, or for Enter or Space, while the board is open.
  constructor(svg, onCell = null) {
    Object.assign(this, { svg, cursor: 0, isPlayable: Boolean(onCell) });
    if (!onCell) return;
    const choose = (cell) => this.view?.isOpen && cell !== null && onCell(cell);
    let isFinger = false;
    let wasAiming = false;
    let lastCell = null;
    svg.addEventListener("pointerdown", (event) => (isFinger = event.pointerType === "touch"));
    svg.addEventListener("click", (event) => {
      const cell = this.cellAt(event);
      if (event.detail > 1 && cell === lastCell && !wasAiming) return; // the rest of a double click
      lastCell = cell;
      const isRough = isFinger && svg.getScreenCTM().a < FINGER_PIXELS;
      wasAiming = isRough && this.view?.moves?.length > 0 && cell !== null && cell !== this.aim;
      if (wasAiming) this.aimAt(cell);
      else choose(cell);
    });
    svg.addEventListener("pointermove", (event) => event.pointerType === "mouse" && this.hover(this.cellAt(event)));
    svg.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.hover(null));
    svg.addEventListener("keydown", (event) => {
      if (!this.view) return;
      if (event.key in ARROWS) this.moveCursor(...ARROWS[event.key]);
      else if (event.key === "Enter" || event.key === " ") choose(this.cursor);
      else return;
      event.preventDefault();
    });
  }

  // view: look and grid, and perhaps last: the cells of the last move, isOpen, moves: those that
  // toPlay may click, picked, pending: a move that is on its way, marks: cells with a text, a kind
  // and a share, notes, and for a count, dead, territory and ownership.
  show(view) {
    const { look, grid } = view;
    if (look.rows !== this.look?.rows || look.columns !== this.look?.columns) {
      this.cursor = Math.floor(look.rows / 2) * look.columns + Math.floor(look.columns / 2);
    }
    const aim = view.isOpen && grid === this.view?.grid ? this.aim : null;
    Object.assign(this, { view, look, ghost: null, aimMark: null });
    [this.slant, this.pitch] = look.cells === "hexagons" ? [0.5, 0.75 ** 0.5] : [0, 1];
    this.svg.classList.toggle("open", Boolean(view.isOpen));
    this.svg.replaceChildren();
    this.drawFrame();
    this.drawCells();
    this.drawEdges();
    if (!look.discs || view.last?.length > 1) for (const cell of view.last ?? []) this.outline(cell, "trail");
    if ((view.picked ?? null) !== null) this.outline(view.picked, "picked");
    const dead = new Set(view.dead);
    grid.forEach((value, cell) => value && this.piece(cell, value, dead.has(cell) ? "stone dead" : "stone"));
    const newest = view.last?.at(-1);
    if (look.discs && grid[newest] && look.pieces[grid[newest]]?.isPlain) {
      this.at(newest, "circle", { r: 0.2, class: "last", stroke: look.inks[1 + look.pieces[grid[newest]].player] });
    }
    if (view.pending?.cells.length) this.ghostOf(view.pending);
    this.drawCount();
    this.drawOffers();
    const marks = (view.marks ?? []).filter(({ cells }) => cells.length);
    // Of moves with one goal only the first has a label, or none could be read.
    const isFirst = (mark) => mark === marks.find(({ cells }) => cells.at(-1) === mark.cells.at(-1));
    for (const mark of [...marks].reverse()) this.drawMark(mark, isFirst(mark));
    view.notes?.forEach(({ text, isBest }, cell) => this.at(cell, "text", { y: 0.38, class: isBest ? "note best" : "note" }, text));
    this.aimAt(aim);
    if (this.isPlayable) this.drawCursor();
  }

  drawFrame() {
    const { rows, columns, cells, drops, labels, colours, inks, columnNames, rowNames } = this.look;
    const size = Math.min(0.16 + Math.max(rows, columns) / 70, 0.45);
    const away = 0.56 + size * (this.slant ? 1.25 : 0.7);
    const margin = labels.length ? 0.6 : away + 0.7 * size + 0.05;
    const [right, bottom] = this.centreOf(rows * columns - 1);
    const [side, top] = drops ? [0.65, 1.55] : [margin + this.slant / 2, margin];
    const [width, height] = [right + 2 * side, bottom + top + margin];
    this.svg.setAttribute("viewBox", `${-side} ${-top} ${width} ${height}`);
    this.svg.style.backgroundColor = colours[0];
    this.svg.style.setProperty("--ink-on-board", inks[0]);
    this.svg.style.setProperty("--aspect", width / height);
    if (labels.length) return labels.forEach((text, cell) => this.at(cell, "text", { x: -0.37, y: -0.36, class: "label" }, text));
    const write = (cell, x, y, text) => this.at(cell, "text", { x, y, class: "coordinate", "font-size": size }, text);
    const isAllRound = cells === "points";
    columnNames.forEach((name, column) => {
      if (!drops) write(column, -this.slant * away, -away, name);
      if (drops || isAllRound) write((rows - 1) * columns + column, 0, away, name);
    });
    for (const [row, name] of drops ? [] : rowNames.entries()) {
      write(row * columns, -away - this.slant / 5, 0, name);
      if (isAllRound) write((row + 1) * columns - 1, away, 0, name);
    }
  }

  drawCells() {
    const { rows, columns, cells, drops, stars } = this.look;
    if (cells === "points") {
      for (let row = 0; row < rows; row++) this.add("path", { d: `M0 ${row}H${columns - 1}`, class: "grid straight" });
      for (let column = 0; column < columns; column++) this.add("path", { d: `M${column} 0V${rows - 1}`, class: "grid straight" });
      for (const cell of stars) this.at(cell, "circle", { r: 0.085, class: "star" });
      return;
    }
    for (let cell = 0; cell < rows * columns; cell++) {
      if (drops) this.at(cell, "circle", { r: 0.42, class: "hole" });
      else this.outline(cell, this.slant ? "grid" : "grid straight");
    }
  }

  drawEdges() {
    const { rows, columns, edges, colours } = this.look;
    const [corners, sides] = this.slant ? [HEXAGON, HEXAGON_SIDES] : [SQUARE, SQUARE_SIDES];
    const lines = { top: [0, 1], bottom: [(rows - 1) * columns, 1], left: [0, columns], right: [columns - 1, columns] };
    edges.forEach((own, player) => {
      for (const side of own) {
        const [first, step] = lines[side];
        const centres = Array.from({ length: ["left", "right"].includes(side) ? rows : columns }, (_, at) => this.centreOf(first + at * step));
        const points = centres.flatMap(([x, y]) => sides[side].map((at) => [x + corners[at][0], y + corners[at][1]]));
        this.add("polyline", { points: points.join(" "), class: "edge", stroke: colours[1 + player] });
      }
    });
  }

  drawCount() {
    const { grid, territory, ownership } = this.view;
    const square = (cell, owner, side, kind) => {
      const fill = this.look.colours[owner > 0 ? 1 : 2];
      if (Math.sign(owner) !== grid[cell]) this.at(cell, "rect", { x: -side / 2, y: -side / 2, width: side, height: side, fill, class: kind });
    };
    territory?.forEach((owner, cell) => owner && square(cell, owner, 0.34, "territory"));
    ownership?.forEach((owner, cell) => Math.abs(owner) >= 0.1 && square(cell, owner, 0.5 * Math.abs(owner), "ownership"));
  }

  // Where the picked piece may go; or the legal cells, if they are the exception.
  drawOffers() {
    const { moves = [], picked = null, grid } = this.view;
    const offers = moves.filter(({ cells }) => (picked === null ? cells.length === 1 : cells[0] === picked));
    if (picked === null && (this.look.drops || 2 * offers.length >= grid.filter((value) => !value).length)) return;
    for (const { cells } of offers) this.at(cells.at(-1), "circle", { r: grid[cells.at(-1)] ? 0.46 : 0.1, class: grid[cells.at(-1)] ? "offer ring" : "offer" });
  }

  drawMark({ cells, text, kind, share = 1 }, hasLabel) {
    const [x, y] = this.placeOf(cells);
    const scale = Math.min(1, Math.max(this.look.rows, this.look.columns) / 6);
    const r = scale * (0.2 + 0.2 * share ** 0.5);
    const group = this.add("g", { class: `mark ${kind}`, opacity: 0.55 + 0.4 * share ** 0.5 });
    if (cells.length === 2 && !this.look.drops) {
      group.append(this.add("path", { d: `M${this.centreOf(cells[0])}L${x} ${y}`, "stroke-width": 0.04 + 0.1 * share }));
    }
    if (!hasLabel) return;
    group.append(this.add("circle", { cx: x, cy: y, r }), this.add("text", { x, y, "font-size": (r * 1.9) / Math.max(text.length, 2) ** 0.8 }, text));
  }

  piece(cell, value, kind) {
    const { pieces, discs, cells, drops, colours, inks } = this.look;
    const { player, symbol, isPlain } = pieces[value] ?? { player: null, symbol: String(value) };
    const group = this.at(cell, "g", { class: kind, "data-player": player });
    const write = (fill, size) => this.add("text", { fill, "font-size": size / symbol.length ** 0.5 }, symbol);
    if (player === null) group.append(write(inks[0], 0.6));
    else if (!discs && Object.hasOwn(STROKES, symbol)) group.append(this.add("path", { d: STROKES[symbol], stroke: colours[1 + player], class: "symbol" }));
    else if (!discs) group.append(write(colours[1 + player], 0.75));
    else {
      group.append(this.add("circle", { r: cells === "points" ? 0.47 : drops ? 0.42 : 0.39, fill: colours[1 + player], class: "disc" }));
      if (!isPlain) group.append(write(inks[1 + player], 0.42));
    }
    return group;
  }

  ghostOf({ cells }) {
    const { grid, toPlay } = this.view;
    const own = Object.keys(this.look.pieces).find((value) => this.look.pieces[value].player === toPlay && this.look.pieces[value].isPlain);
    const ghost = this.piece(cells.at(-1), (cells.length === 2 && !this.look.drops && grid[cells[0]]) || own, "ghost");
    ghost.setAttribute("transform", `translate(${this.placeOf(cells)})`);
    return ghost;
  }

  // A column's move is shown above it.
  placeOf(cells) {
    return this.look.drops ? [cells[0] % this.look.columns, -1] : this.centreOf(cells.at(-1));
  }

  centreOf(cell) {
    const row = Math.floor(cell / this.look.columns);
    return [(cell % this.look.columns) + this.slant * row, this.pitch * row];
  }

  outline(cell, kind) {
    return this.at(cell, "polygon", { points: (this.slant ? HEXAGON : SQUARE).join(" "), class: kind });
  }

  at(cell, tag, attributes, text) {
    return this.add(tag, { ...attributes, transform: `translate(${this.centreOf(cell)})`, "data-cell": cell }, text);
  }

  add(tag, attributes, text = "") {
    const element = document.createElementNS(this.svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return this.svg.appendChild(element);
  }

  cellAt(event) {
    if (!this.view) return null;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    const offsets = this.view.grid.map((_, cell) => this.centreOf(cell)).map(([across, down]) => [x - across, (this.look.drops ? Math.max(y, 0) : y) - down]);
    const distances = offsets.map((offset) => Math.hypot(...offset));
    const cell = distances.reduce((best, distance, at) => (distance < distances[best] ? at : best), 0);
    return Math.max(...offsets[cell].map(Math.abs)) <= 0.58 ? cell : null;
  }

  hover(cell) {
    this.ghost?.remove();
    const [move] = cell === null ? [] : movesAt(this.look, this.view.moves ?? [], cell, this.view.picked ?? null);
    const endsHere = move && (this.look.drops || (move.cells.at(-1) === cell && !this.view.grid[cell]));
    this.ghost = endsHere ? this.ghostOf(move) : null;
  }

  // A finger hides the cell, so its row and column are drawn right across the board.
  aimAt(cell) {
    this.aim = cell;
    this.aimMark?.remove();
    this.hover(cell);
    if (cell === null) return;
    const { rows, columns } = this.look;
    const [column, rowStart] = [cell % columns, cell - (cell % columns)];
    const line = (from, to) => `M${this.centreOf(from)}L${this.centreOf(to)}`;
    this.aimMark = this.add("path", { d: line(column, (rows - 1) * columns + column) + line(rowStart, rowStart + columns - 1), class: "aim" });
  }

  moveCursor(right, down) {
    const { rows, columns } = this.look;
    const within = (line, count) => Math.min(Math.max(line, 0), count - 1);
    this.cursor = within(Math.floor(this.cursor / columns) + down, rows) * columns + within((this.cursor % columns) + right, columns);
    this.svg.querySelector(".cursor").remove();
    this.drawCursor();
  }

  drawCursor() {
    this.outline(this.cursor, "cursor");
    const { grid, sides, dead, picked } = this.view;
    const piece = this.look.pieces[grid[this.cursor]];
    const content = piece ? [sides?.[piece.player], (!piece.isPlain || !sides) && piece.symbol] : [String(grid[this.cursor] || "empty")];
    const facts = [this.nameOf(this.cursor), ...content, dead?.includes(this.cursor) && "dead", picked === this.cursor && "picked up"];
    this.svg.setAttribute("aria-label", `Board: ${facts.filter(Boolean).join(", ")}. Arrow keys move, and Enter plays`);
  }

  nameOf(cell) {
    const { labels, columnNames, rowNames, columns } = this.look;
    return labels[cell] ?? columnNames[cell % columns] + rowNames[Math.floor(cell / columns)];
  }
}
