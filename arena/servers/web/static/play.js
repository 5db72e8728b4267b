// A person against an agent. The game lives in the tab's sessionStorage, and the server judges it.
"use strict";

const HINT = { agent: "mcts-value", maxSeconds: 1.5, maxSimulations: 5000 };
const SHORTCUTS = { p: "pass", u: "undo", h: "hint", m: "hurry" };

const engine = new Engine();
const board = new Board(byId("board"), (action) => playMove(action));
let menus = {};
let match = null; // position, agent, seat, and who has resigned: all that a reload keeps
let seen = null; // the server's description of the position
let hints = [];
let activity = null; // "checking", "thinking", "hinting" or null
let turn = 0; // counts changes of mind, so that late answers can be ignored

const isGo = () => match.position.game === "go";
const sizeOf = () => (isGo() ? match.position.size : 3);
const isOver = () => Boolean(seen.outcome) || match.resigned !== null;
const sideName = (player, go = isGo()) => (go ? ["Black", "White"] : ["X", "O"])[player];
const withMoves = (moves) => ({ ...match, resigned: null, position: { ...match.position, moves } });
const ownTurn = () => !isOver() && seen.toPlay === match.seat && (!activity || activity === "hinting");

async function post(path, body) {
  const response = await fetch(`api/${path}`, { method: "POST", body }).catch(() => {
    throw new Error("the server does not answer");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

// Runs one step of the game. Starting another makes `isStale()` true for this one.
async function attempt(kind, step) {
  const mine = ++turn;
  engine.drop();
  activity = kind;
  byId("problem").textContent = "";
  render();
  try {
    await step(() => mine !== turn);
  } catch (error) {
    if (mine === turn) byId("problem").textContent = error.message.replace(/^./, (c) => c.toUpperCase()) + ".";
  }
  if (mine !== turn) return;
  activity = null;
  render();
}

function become(next) {
  return attempt("checking", async (isStale) => {
    const description = await post("position", JSON.stringify(next.position));
    if (isStale()) return;
    [match, seen, hints] = [next, description, []];
    sessionStorage.setItem("match", JSON.stringify(match));
    if (!isOver() && seen.toPlay !== match.seat) letAgentMove();
  });
}

function letAgentMove() {
  attempt("thinking", async () => {
    const result = await engine.choose({ ...match.position, agent: match.agent });
    if (result?.resigned) become({ ...match, resigned: 1 - match.seat });
    else if (result) become(withMoves([...match.position.moves, result.move]));
  });
}

function playMove(action) {
  become(withMoves([...match.position.moves, action]));
}

// How many moves are left once the person's last one is taken back, or -1 if there is none.
function movesAfterUndo() {
  return match.position.moves.length - (seen.toPlay === match.seat ? 2 : 1);
}

function statusText() {
  if (match.resigned !== null) return match.resigned === match.seat ? "You resigned." : "You win by resignation.";
  if (seen.outcome) {
    const { winner, margin } = seen.outcome;
    if (winner === null) return "It is a draw.";
    return `${winner === match.seat ? "You win" : "You lose"}${isGo() ? ` by ${Math.abs(margin)}` : ""}.`;
  }
  if (activity === "hinting") return "Looking for a hint…";
  if (seen.toPlay !== match.seat) return activity ? `${match.agent} is thinking…` : `${match.agent} is to move.`;
  const last = match.position.moves.at(-1);
  if (last === undefined || !isGo()) return "Your move.";
  return `${match.agent} ${last === sizeOf() ** 2 ? "passed" : `played ${moveName(last, sizeOf())}`}. Your move.`;
}

function detailsText() {
  if (!isGo()) return "";
  const captures = `Captures: Black ${seen.captures[0]}, White ${seen.captures[1]}.`;
  if (!seen.outcome) return `Move ${match.position.moves.length}. ${captures}`;
  const area = (owner) => seen.territory.filter((point) => point === owner).length;
  return `Area: Black ${area(1)}, White ${area(-1)} + ${match.position.komi} komi. ${captures}`;
}

function render() {
  if (!match) return;
  board.show({
    isGo: isGo(),
    size: sizeOf(),
    stones: seen.board,
    last: match.position.moves.at(-1),
    territory: seen.outcome ? seen.territory : null,
    hints,
    open: ownTurn() ? 1 - 2 * match.seat : 0,
  });
  byId("matchup").textContent = `You (${sideName(match.seat)}) against ${match.agent}`;
  byId("status").textContent = statusText();
  byId("details").textContent = detailsText();
  byId("hints").replaceChildren(
    ...hints.map(({ move, winRate }) => {
      const textContent = `${moveName(move, sizeOf())}: ${(100 * winRate).toFixed(0)}% win rate`;
      return Object.assign(document.createElement("li"), { textContent });
    }),
  );
  const enabled = {
    pass: isGo() && ownTurn(),
    undo: movesAfterUndo() >= 0 || match.resigned === match.seat,
    resign: !isOver(),
    hint: ownTurn() && !activity,
    hurry: activity === "thinking" || activity === "hinting",
    download: isGo(),
  };
  for (const [id, isEnabled] of Object.entries(enabled)) byId(id).disabled = !isEnabled;
  byId("retry").hidden = Boolean(activity) || isOver() || seen.toPlay === match.seat;
}

function fillForm(agent = byId("agent").value) {
  const go = byId("game").value !== "tictactoe";
  const names = menus[byId("game").value];
  byId("agent").replaceChildren(...names.map((name) => new Option(name)));
  const usual = names[0] !== "random" ? names[0] : go ? "level3" : "mcts";
  byId("agent").value = names.includes(agent) ? agent : usual;
  for (const seat of [0, 1]) byId("seat").options[seat].text = `${sideName(seat, go)} (${["first", "second"][seat]})`;
  byId("komi").disabled = !go;
}

function newGame() {
  const size = Number(byId("game").value.replace("go", ""));
  const rules = size ? { game: "go", size, komi: byId("komi").valueAsNumber } : { game: "tictactoe" };
  const seat = Number(byId("seat").value);
  return become({ position: { ...rules, moves: [] }, agent: byId("agent").value, seat, resigned: null });
}

function showInForm({ position, agent, seat }) {
  const game = position.game + (position.size ?? "");
  byId("game").value = game in menus ? game : "go9";
  byId("seat").value = seat;
  byId("komi").value = position.komi ?? 7.5;
  fillForm(agent);
}

// The person takes whichever side is to move, so that loading changes nothing on the board.
function loadSgf(file) {
  attempt("checking", async (isStale) => {
    const position = await post("from-sgf", file);
    if (isStale()) return;
    const seat = (position.setup.toPlay + position.moves.length) % 2;
    showInForm({ position, seat, agent: byId("agent").value });
    become({ position, agent: byId("agent").value, seat, resigned: null });
  });
}

async function downloadSgf() {
  const [black, white] = match.seat ? [match.agent, "You"] : ["You", match.agent];
  try {
    const { sgf } = await post("to-sgf", JSON.stringify({ ...match.position, black, white, resigned: match.resigned }));
    const href = URL.createObjectURL(new Blob([sgf], { type: "application/x-go-sgf" }));
    Object.assign(document.createElement("a"), { href, download: "game.sgf" }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    byId("problem").textContent = `Not saved: ${error.message}.`;
  }
}

byId("pass").onclick = () => playMove(sizeOf() ** 2);
byId("undo").onclick = () => {
  const { moves } = match.position;
  become(withMoves(match.resigned === match.seat ? moves : moves.slice(0, movesAfterUndo())));
};
byId("resign").onclick = () => become({ ...match, resigned: match.seat });
byId("hint").onclick = () =>
  attempt("hinting", async () => {
    const result = await engine.choose({ ...match.position, ...HINT });
    if (result) hints = result.topMoves;
  });
byId("hurry").onclick = () => engine.hurry();
byId("retry").onclick = letAgentMove;
byId("game").onchange = () => fillForm();
byId("new-game").onsubmit = (event) => {
  event.preventDefault();
  newGame();
  byId("board").focus();
};
byId("load").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  if (target.files.length) loadSgf(target.files[0]);
  target.value = "";
};
byId("download").onclick = downloadSgf;
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey;
  if (!isTyping && event.key.toLowerCase() in SHORTCUTS) byId(SHORTCUTS[event.key.toLowerCase()]).click();
});

(async () => {
  const response = await fetch("api/agents").catch(() => null); // it answers once the server is ready
  byId("starting").hidden = true;
  if (!response?.ok) {
    byId("problem").textContent = "The server did not start. Its terminal says why.";
    return;
  }
  menus = await response.json();
  byId("new-game").inert = false;
  fillForm();
  const kept = JSON.parse(sessionStorage.getItem("match"));
  if (kept) {
    showInForm(kept);
    await become(kept);
  }
  if (!match) newGame();
})();
