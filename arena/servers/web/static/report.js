// The report's game viewer. DATA holds the games gzipped in chunks, and an index to filter them by.
"use strict";

const DRAWN = 2;
const isGo = DATA.game.name === "go";
const size = isGo ? DATA.game.board_size : DATA.game.name === "tictactoe" ? 3 : 0;
const board = new Board(byId("board"));
let index = []; // four numbers a game: both players, the winner, and whether it was forfeited
let matching = [];
let moves = [];
let requests = 0;

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function neighbours(point) {
  const column = point % size;
  const points = [point - size, point + size, column > 0 ? point - 1 : -1, column < size - 1 ? point + 1 : -1];
  return points.filter((other) => other >= 0 && other < size * size);
}

function removeIfCaptured(stones, start) {
  const chain = new Set([start]);
  for (const stone of chain) {
    for (const point of neighbours(stone)) {
      if (!stones[point]) return;
      if (stones[point] === stones[start]) chain.add(point);
    }
  }
  for (const stone of chain) stones[stone] = 0;
}

// Recorded moves are legal, so captures are the only rule that is needed.
function stonesAfter(played) {
  const stones = Array(size * size).fill(0);
  played.forEach((action, turn) => {
    if (action >= size * size) return;
    stones[action] = turn % 2 ? -1 : 1;
    for (const point of isGo ? neighbours(action) : []) {
      if (stones[point] === -stones[action]) removeIfCaptured(stones, point);
    }
  });
  return stones;
}

function showMove() {
  const played = moves.slice(0, byId("move").valueAsNumber);
  const names = played.slice(-40).map((action) => (isGo ? moveName(action, size) : action));
  byId("moves").textContent = `Move ${played.length} of ${moves.length}${played.length ? ":" : ""} ` +
    `${played.length > names.length ? "… " : ""}${names.join(" ")}`;
  if (size) board.show({ isGo, size, stones: stonesAfter(played), last: played.at(-1), firstLabel: 0 });
}

async function showGame(number) {
  number = Math.min(Math.max(Math.round(number) || 1, 1), matching.length);
  const mine = ++requests;
  const kept = index.length / 4;
  const limit = kept < DATA.total ? ` The page holds the first ${kept.toLocaleString("en")} of the run's games.` : "";
  let [status, ending, played] = ["No game matches.", "", []];
  byId("number").value = number;
  if (number) {
    const game = matching[number - 1];
    const chunk = await unpack(DATA.chunks[Math.floor(game / DATA.chunkGames)]);
    if (mine !== requests) return;
    const [gameMoves, reason, margin, cause] = chunk[game % DATA.chunkGames];
    const names = [0, 1].map((seat) => DATA.names[index[4 * game + seat]]);
    const winner = index[4 * game + 2];
    const lead = isGo && margin ? ` by ${Math.abs(margin)}` : "";
    status = `${names[0]} (${isGo ? "Black" : "first"}) v ${names[1]}`;
    ending = `${winner === DRAWN ? "Drawn" : `${names[winner]} won${lead}`}: ${reason}${cause ? `: ${cause}` : ""}`;
    played = gameMoves;
  }
  byId("count").textContent = `Game ${number.toLocaleString("en")} of ${matching.length.toLocaleString("en")}.${limit}`;
  byId("status").textContent = status;
  byId("ending").textContent = ending;
  moves = played;
  byId("move").max = moves.length;
  byId("move").value = moves.length;
  showMove();
}

// Won and lost are from the side of the chosen agent, or of whoever meets the chosen opponent, or
// else of the first mover. The menu says which.
function nameResults(agent, opponent) {
  const [first, second] = isGo ? ["Black", "White"] : ["The first player", "The second player"];
  const [mine, theirs] = [DATA.names[agent], DATA.names[opponent]];
  let texts = [`${first} won`, `${second} won`];
  if (mine !== undefined) texts = [`${mine} won`, `${mine} lost`];
  else if (theirs !== undefined) texts = [`${theirs} lost`, `${theirs} won`];
  ["won", "lost"].forEach((value, at) => (byId("result").querySelector(`[value=${value}]`).text = texts[at]));
}

function filterGames() {
  const [agent, opponent] = ["agent", "opponent"].map((id) => byId(id).selectedIndex - 1);
  nameResults(agent, opponent);
  const wanted = byId("result").value;
  const fits = (chosen, player) => chosen < 0 || chosen === player;
  matching = [];
  for (let at = 0; at < index.length; at += 4) {
    const seat = [0, 1].find((seat) => fits(agent, index[at + seat]) && fits(opponent, index[at + 1 - seat]));
    const result = index[at + 2] === DRAWN ? "drawn" : index[at + 2] === seat ? "won" : "lost";
    const isWanted = !wanted || wanted === result || (wanted === "forfeited" && index[at + 3]);
    if (seat !== undefined && isWanted) matching.push(at / 4);
  }
  showGame(1);
}

function step(by) {
  byId("move").valueAsNumber += by;
  showMove();
}

for (const id of ["agent", "opponent"]) byId(id).append(...["Any", ...DATA.names].map((name) => new Option(name)));
for (const id of ["agent", "opponent", "result"]) byId(id).onchange = filterGames;
byId("number").onchange = () => showGame(byId("number").valueAsNumber);
byId("previous-game").onclick = () => showGame(byId("number").valueAsNumber - 1);
byId("next-game").onclick = () => showGame(byId("number").valueAsNumber + 1);
byId("move").oninput = showMove;
byId("back").onclick = () => step(-1);
byId("forward").onclick = () => step(1);
byId("board").onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1, Home: -moves.length, End: moves.length }[event.key];
  if (by === undefined) return;
  event.preventDefault();
  step(by);
};
for (const table of document.querySelectorAll("table")) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("td:not(:first-child)")) cell.dataset.heading = headings[cell.cellIndex];
}
byId("board").toggleAttribute("hidden", !size);
unpack(DATA.index).then((numbers) => {
  index = numbers;
  filterGames();
});
