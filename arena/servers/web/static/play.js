// What the person can do to the game in front of them.
"use strict";

const SHORTCUTS = { u: "undo", h: "hint", m: "hurry", k: "pause", ",": "back", ".": "forward", home: "first", end: "last" };
const STEPS = { arrowleft: "back", arrowright: "forward" }; // where the board does not take them

// In a record of other people's game, the person may take whichever side is to move.
function mayMove() {
  const seen = current("seen");
  return Boolean(seen) && !seen.outcome && !isOver() && table.match.agents[seen.toPlay] === null;
}

function hasResigned() {
  const { match } = table;
  return isAtEnd() && !match.source && match.ending?.how === "by resignation" && match.ending.winner === 1 - seatOf(match);
}

// Goes on from the position shown, with `change` made to it.
function takeUp(agents, change) {
  const { match, shown } = table;
  const losesNothing = isAtEnd() && !match.source && !match.ending;
  update({ ...replacedBy(change(resumed(match, shown, agents)), { losesNothing }), pausedAt: null, notes: [], collection: null });
}

function playMove(action) {
  if (!mayMove()) return;
  const { match, seen } = table;
  const isJoining = seatOf(match) === null;
  takeUp(isJoining ? [0, 1].map((side) => (side === seen.toPlay ? null : chosenOpponent())) : match.agents, (next) => withMove(next, action));
}

function clickCell(cell) {
  if (isMarking()) return markChain(cell);
  const { board: look, legal, key, grid } = table.seen;
  const from = current("picked")?.cell ?? null;
  const ending = from === null ? [] : movesAt(look, legal, cell, from);
  const moves = ending.length ? ending : from === cell ? [] : movesAt(look, legal, cell);
  const complete = moves.filter(({ cells }) => look.drops || cells.at(-1) === cell);
  if (moves.length === 1 && complete.length) return playMove(moves[0].action);
  // Moves that touch the same cells, such as promotions, become buttons.
  if (moves.length) return update({ picked: { key, cell: ending.length ? from : cell, choices: complete.length ? complete : undefined }, problem: "" });
  const isPlacing = legal.some(({ cells }) => cells.length === 1);
  const refusal = `${board.nameOf(cell)} ${grid[cell] && isPlacing ? "is taken" : "offers no legal move"}`;
  update({ picked: null, problem: from === cell ? "" : look.drops ? `column ${look.columnNames[cell % look.columns]} offers no legal move` : refusal });
}

function playOn() {
  const hasEnded = table.seen.outcome;
  takeUp(chosenAgents(table.match), (match) => (hasEnded ? reopened(match) : match));
}

function mayPlayOn() {
  const [{ match }, seen] = [table, current("seen")];
  if (!seen || (seen.outcome && !isCounted(match))) return false;
  return !isAtEnd() || isOver() || Boolean(match.source) || String(chosenAgents(match)) !== String(match.agents);
}

function stepTo(move) {
  update({ shown: Math.min(Math.max(move, 0), lengthOf(table.match)) });
}

const lastOwnMove = () => current("seen")?.movers.lastIndexOf(seatOf(table.match)) ?? -1;
const mayStepOn = () => isAtEnd() && isWatched(table.match) && table.pausedAt !== null && !isOver();

const ACTIONS = {
  first: { isOn: () => table.shown > 0, run: () => stepTo(0) },
  back: { isOn: () => table.shown > 0, run: () => stepTo(table.shown - 1) },
  forward: {
    isOn: () => !isAtEnd() || mayStepOn(),
    run: () => (isAtEnd() ? update({ pausedAt: table.shown + 1 }) : stepTo(table.shown + 1)),
  },
  last: { isOn: () => !isAtEnd(), run: () => stepTo(Infinity) },
  undo: {
    isOn: () => hasResigned() || lastOwnMove() >= 0,
    run: () => (hasResigned() ? takeUp(table.match.agents, (match) => match) : stepTo(lastOwnMove())),
  },
  resign: {
    isOn: () => isAtEnd() && !isOver() && seatOf(table.match) !== null,
    run: () => takeUp(table.match.agents, (match) => resignedBy(match, seatOf(match))),
  },
  hint: {
    isOn: () => Boolean(current("seen")) && !table.seen.outcome && !isOver() && !activity(),
    run: () => update({ hints: { key: keyOf(table), moves: null } }),
  },
  hurry: { isOn: () => Boolean(activity()) && table.searching === running.main.id, run: () => engine.hurry() },
  pause: {
    isOn: () => isWatched(table.match) && !table.match.ending,
    run: () => update(table.pausedAt === null ? { pausedAt: lengthOf(table.match) } : { pausedAt: null, shown: lengthOf(table.match) }),
  },
  "play-on": { isOn: mayPlayOn, run: playOn },
};
for (const [id, { isOn, run }] of Object.entries(ACTIONS)) byId(id).onclick = () => table.match && isOn() && run();

byId("retry").onclick = () => update({ failed: null, problem: "" });
byId("move").oninput = ({ target }) => stepTo(target.valueAsNumber);
byId("show-thoughts").onchange = ({ target }) => update({ showsThoughts: target.checked });
byId("chances").ontoggle = ({ target }) => update({ showsGraph: target.open });
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isTyping = event.target.matches("input[type=number], select") || event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping || event.defaultPrevented) return;
  const pass = key === "p" && current("seen")?.legal.find(({ name }) => name === "pass");
  if (pass) playMove(pass.action);
  else if (SHORTCUTS[key] ?? STEPS[key]) byId(SHORTCUTS[key] ?? STEPS[key]).click();
  else return;
  event.preventDefault();
});
