// A person against an agent: moves, stepping through them, and the count. The server judges all.
"use strict";

const HINT = { agent: "mcts-value", maxSeconds: 1.5, maxSimulations: 5000 };
const SHORTCUTS = { p: "pass", u: "undo", h: "hint", m: "hurry", ",": "back", ".": "forward", home: "first", end: "last" };
const ARROWS = { arrowleft: "back", arrowright: "forward" }; // where the board does not take them

const engine = new Engine();
const board = new Board(byId("board"), (action) => (table.isMarking ? markChain(action) : playMove(action)));
const graph = new Graph(byId("graph"), stepTo);
let turn = 0; // counts changes of mind, so that late answers can be ignored

const table = {
  match: null,
  shown: 0, // how many of its moves are on the board
  wanted: 0, // the same, once the server has answered
  seen: null, // the server's description of that position
  count: null, // and its count, at the end of a game of Go
  hints: [],
  pending: null, // the person's move, until the server has accepted it
  activity: null, // "checking", "thinking", "hinting", "counting" or null

  get position() {
    return positionAfter(this.match, this.shown);
  },
  get isAtEnd() {
    return this.shown === lengthOf(this.match);
  },
  get isOver() {
    return this.isAtEnd && Boolean(this.match.ending || this.seen.outcome);
  },
  get isMarking() {
    return Boolean(this.count) && !this.match.ending;
  },
  get hasResigned() {
    const { ending, seat, isRecord } = this.match;
    return this.isAtEnd && !isRecord && ending?.isCount === false && ending.winner !== seat;
  },
  // In a record of other people's game, the person takes whichever side is to move.
  get seat() {
    return this.match.seat ?? this.seen.toPlay;
  },
  get mayMove() {
    return !this.isOver && this.seen.toPlay === this.seat && (!this.activity || this.activity === "hinting");
  },
  get mayPlayOn() {
    const isOwnLiveTurn = this.isAtEnd && !this.isOver && this.seen.toPlay === this.match.seat;
    return !this.activity && !isOwnLiveTurn && (isGo(this.match) || !this.seen.outcome);
  },
};

// Runs one step of the game. Starting another makes `isStale()` true for this one.
async function attempt(kind, step) {
  const mine = ++turn;
  engine.drop();
  table.activity = kind;
  byId("problem").textContent = "";
  render();
  try {
    await step(() => mine !== turn);
  } catch (error) {
    if (mine === turn) complain(error);
  }
  if (mine !== turn) return;
  Object.assign(table, { activity: null, pending: null, wanted: table.shown });
  render();
}

// Nothing changes until the server has accepted the position. Then `onAccepted` is called first.
function show(match, shown = lengthOf(match), onAccepted = () => {}) {
  table.wanted = shown;
  return attempt("checking", async (isStale) => {
    const seen = await ask("position", positionAfter(match, shown));
    if (isStale()) return;
    onAccepted();
    Object.assign(table, { match, shown, seen, count: null, hints: [], pending: null });
    keepGames();
    if (!table.isAtEnd) return;
    if (isGo(match) && (match.ending ? match.ending.isCount : seen.outcome)) countBoard();
    else if (!table.isOver && !match.isRecord && seen.toPlay !== match.seat) letAgentMove();
  });
}

function choose(request) {
  return engine.choose({ ...table.position, againstPerson: !table.seen.allAlive, ...request });
}

function letAgentMove() {
  const { match } = table;
  attempt("thinking", async () => {
    const result = await choose({ agent: match.agent });
    if (result) show(result.resigned ? resignedBy(match, 1 - match.seat) : withMove(match, result.move));
  });
}

// Goes on from the position shown. Whatever came after it is kept among the earlier games.
function takeUp(change) {
  const { match, shown, seat, isAtEnd } = table;
  const next = change(resumed(match, shown, seat));
  const losesSomething = !isAtEnd || (match.isRecord && match.ending);
  show(next, lengthOf(next), () => losesSomething && shelve(match));
}

function playMove(action) {
  if (table.seen.board[action]) {
    return complain(new Error(`${nameOfMove(table.match, action)} is taken`));
  }
  table.pending = { action, stone: 1 - 2 * table.seen.toPlay };
  takeUp((match) => withMove(match, action));
}

function playOn() {
  takeUp((match) => (table.seen.outcome ? reopened(match) : match));
}

function stepTo(move) {
  if (!table.match) return;
  const wanted = Math.min(Math.max(move, 0), lengthOf(table.match));
  if (wanted !== table.wanted) show(table.match, wanted);
}

function undo() {
  if (table.hasResigned) playOn();
  else stepTo(table.seen.movers.lastIndexOf(table.match.seat));
}

function countBoard(toggle = null) {
  const { match, position, seen } = table;
  attempt(match.dead ? "checking" : "counting", async (isStale) => {
    const count = await ask("count", { ...position, dead: match.dead, toggle });
    if (isStale()) return;
    table.count = count;
    table.match = seen.allAlive && !match.ending ? endedBy(match, count) : { ...match, dead: count.dead };
    keepGames();
  });
}

function markChain(action) {
  if (table.seen.board[action] && !table.activity) countBoard(action);
}

function hint() {
  if (!isGo(table.match)) {
    table.hints = table.seen.ranking;
    return render();
  }
  attempt("hinting", async () => {
    const result = await choose(HINT);
    if (result) table.hints = result.topMoves.length ? result.topMoves : [{ move: result.move }];
  });
}

const ACTIONS = {
  pass: () => playMove(sizeOf(table.match) ** 2),
  undo,
  resign: () => show(resignedBy(resumed(table.match, table.shown, table.seat), table.seat)),
  hint,
  hurry: () => engine.hurry(),
  "play-on": playOn,
  accept: () => table.activity || show(endedBy(table.match, table.count)),
};
for (const [id, action] of Object.entries(ACTIONS)) {
  byId(id).onclick = ({ detail }) => {
    if (detail <= 1 || id === "undo") action(); // a double click would pass twice
    focusBoard();
  };
}
byId("first").onclick = () => stepTo(0);
byId("back").onclick = () => stepTo(table.wanted - 1);
byId("forward").onclick = () => stepTo(table.wanted + 1);
byId("last").onclick = () => stepTo(Infinity);
byId("move").oninput = ({ target }) => stepTo(target.valueAsNumber);
byId("show-ownership").onchange = byId("chances").ontoggle = render;
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const id = SHORTCUTS[key] ?? ARROWS[key];
  const isTyping = event.target.matches("input[type=number], select") || event.ctrlKey || event.metaKey || event.altKey;
  if (!id || isTyping || event.defaultPrevented) return;
  event.preventDefault();
  byId(id).click();
});
