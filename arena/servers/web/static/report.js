// The report's game viewer. DATA holds the games gzipped in chunks, and an index to filter them by.
"use strict";

const DRAWN = 2;
const { board: look, sides } = DATA.look;
const board = new Board(byId("board"));
let index = []; // four numbers a game: both players, the winner, and 1 more than any seat that forfeited
let matching = [];
let frames = []; // for each move: its name, its cells, and the cells that changed or else the text
let isDrawn = true;
let requests = 0;

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function showMove() {
  const played = frames.slice(0, byId("move").valueAsNumber);
  const names = played.slice(-40).map(([name]) => name.replace(/^action /, ""));
  byId("moves").textContent = `Move ${played.length} of ${frames.length}${played.length ? ":" : ""} ` +
    `${played.length > names.length ? "… " : ""}${names.join(", ")}`;
  byId("board").toggleAttribute("hidden", !(isDrawn && look));
  byId("text").hidden = isDrawn && Boolean(look);
  if (!isDrawn) byId("text").textContent = `There is no picture: ${DATA.noBoard}.`;
  else if (!look) byId("text").textContent = played.at(-1)?.[2] ?? DATA.start.text;
  else {
    const grid = [...DATA.start.grid];
    for (const [, , changes] of played) for (let at = 0; at < changes.length; at += 2) grid[changes[at]] = changes[at + 1];
    board.show({ look, grid, last: played.at(-1)?.[1] });
  }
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
    const [places, actions, reason, margin, cause] = chunk.games[game % DATA.chunkGames];
    const names = [0, 1].map((seat) => DATA.names[index[4 * game + seat]]);
    const winner = index[4 * game + 2];
    const lead = margin && Math.abs(margin) !== 1 ? ` by ${Math.abs(margin)}` : "";
    status = `${names[0]} (${sides[0]}) v ${names[1]}`;
    ending = `${winner === DRAWN ? "Drawn" : `${names[winner]} won${lead}`}: ${reason}${cause ? `: ${cause}` : ""}`;
    isDrawn = Boolean(places);
    played = places?.map((place) => chunk.frames[place]) ?? actions.map((action) => [String(action)]);
  }
  byId("count").textContent = `Game ${number.toLocaleString("en")} of ${matching.length.toLocaleString("en")}.${limit}`;
  byId("status").textContent = status;
  byId("ending").textContent = ending;
  frames = played;
  byId("move").max = frames.length;
  byId("move").value = frames.length;
  showMove();
}

// Won and lost are from the side of the chosen agent, or of whoever meets the chosen opponent, or
// else of the first mover. The menu says which.
function nameResults(agent, opponent) {
  const [first, second] = sides;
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
    const isBlamed = agent < 0 ? index[at + 3] : index[at + 3] === 1 + seat;
    const isWanted = !wanted || wanted === result || (wanted === "forfeited" && isBlamed);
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
byId("board").onkeydown = byId("text").onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1, Home: -frames.length, End: frames.length }[event.key];
  if (by === undefined) return;
  event.preventDefault();
  step(by);
};
for (const table of document.querySelectorAll("table")) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("td:not(:first-child)")) cell.dataset.heading = headings[cell.cellIndex];
}
unpack(DATA.index).then((numbers) => {
  index = numbers;
  filterGames();
});
