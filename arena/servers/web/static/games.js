// Starting, loading, saving and keeping games. They live in the tab's sessionStorage.
"use strict";

const MOST_EARLIER = 30;

let menus = {};
let earlier = []; // matches that were put aside, the latest first
let collection = null; // the file that was loaded last, if it has several games

function keepGames() {
  sessionStorage.setItem("games", JSON.stringify({ match: table.match, shown: table.shown, earlier }));
  byId("earlier-games").hidden = !earlier.length;
}

function shelve(match) {
  if (match && lengthOf(match)) earlier = [match, ...earlier].slice(0, MOST_EARLIER);
  listEarlier();
}

function listEarlier() {
  const item = (match) => {
    const onclick = () => {
      switchTo(match, () => (earlier = earlier.filter((other) => other !== match)));
      focusBoard();
    };
    return element("button", { textContent: titleOf(match), onclick });
  };
  byId("earlier").replaceChildren(...earlier.map(item));
}

function switchTo(match, onAccepted = () => {}) {
  return show(match, lengthOf(match), () => {
    showNotes([]);
    onAccepted();
    // Leafing through a collection should not crowd out the games that were played.
    if (!(table.match?.isRecord && match.isRecord && collection)) shelve(table.match);
    listEarlier();
    showInForm(match);
  });
}

function showNotes(notes) {
  byId("notes").textContent = notes.map(sentence).join(" ");
}

function menuOf({ game, size }) {
  const name = game + (size ?? "");
  return name in menus ? name : "go9";
}

function fillForm(agent = byId("agent").value) {
  const go = byId("game").value !== "tictactoe";
  const names = menus[byId("game").value];
  byId("agent").replaceChildren(...names.map((name) => new Option(name)));
  const usual = names[0] !== "random" ? names[0] : go ? "level3" : "mcts";
  byId("agent").value = names.includes(agent) ? agent : usual;
  for (const seat of [0, 1]) byId("seat").options[seat].text = sideName(seat, go) + (go ? "" : [" (first)", " (second)"][seat]);
  byId("komi").disabled = byId("handicap").disabled = byId("rules").disabled = !go;
}

// A record's komi and handicap belong to its players, so they stay out of the form.
function showInForm({ position, agent, seat, isRecord }) {
  byId("game").value = menuOf(position);
  if (!isRecord) {
    byId("seat").value = seat;
    byId("komi").value = position.komi ?? 7.5;
    byId("handicap").value = position.handicap ?? 0;
    byId("rules").value = position.rules === "japanese" ? "japanese" : "chinese";
  }
  fillForm(agent);
}

function newGame() {
  const size = Number(byId("game").value.replace("go", ""));
  const [komi, handicap] = [byId("komi").valueAsNumber, Number(byId("handicap").value)];
  const count = byId("rules").value === "japanese" ? { rules: "japanese", ko: "simple" } : {};
  const rules = size ? { game: "go", size, komi, handicap, ...count } : { game: "tictactoe" };
  return switchTo(newMatch({ ...rules, moves: [] }, byId("agent").value, Number(byId("seat").value)));
}

function loadSgf(file, number) {
  attempt("checking", async (isStale) => {
    const record = await post(`record?game=${number}`, file);
    if (isStale()) return;
    collection = record.games > 1 ? file : null;
    byId("collection").hidden = !collection;
    byId("collection-title").textContent = `Game to show, of the ${record.games.toLocaleString("en")} in ${file.name}`;
    Object.assign(byId("collection-game"), { max: record.games, value: number });
    if (record.fault) throw new Error(record.fault);
    const agents = menus[menuOf(record.position)];
    const usual = agents.includes(byId("agent").value) ? byId("agent").value : "level3";
    const among = collection ? [`this is game ${number} of ${record.games.toLocaleString("en")} in the file`] : [];
    switchTo(matchOfRecord(record, agents, usual), () => showNotes([...among, ...record.warnings]));
  });
}

async function downloadSgf() {
  const { position, info, isRecord } = table.match;
  const unknown = isRecord ? { RE: "", RU: "" } : { RE: "" }; // the server would fill these in
  try {
    const { sgf } = await ask("to-sgf", { ...position, info: { ...unknown, ...info } });
    const href = URL.createObjectURL(new Blob([sgf], { type: "application/x-go-sgf" }));
    element("a", { href, download: "game.sgf" }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    complain(new Error(`not saved: ${error.message}`));
  }
}

byId("game").onchange = () => fillForm();
byId("handicap").onchange = ({ target }) => (byId("komi").value = Number(target.value) ? 0.5 : 7.5);
byId("new-game").onsubmit = (event) => {
  event.preventDefault();
  newGame();
  byId("board").focus();
};
byId("load").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  if (target.files.length) loadSgf(target.files[0], 1);
  target.value = "";
  byId("board").focus();
};
byId("collection-game").onchange = ({ target }) => target.reportValidity() && loadSgf(collection, target.valueAsNumber);
byId("download").onclick = downloadSgf;

(async () => {
  const response = await fetch("api/agents").catch(() => null); // it answers once the server is ready
  byId("starting").hidden = true;
  if (!response?.ok) return complain(new Error("the server did not start. Its terminal says why"));
  menus = await response.json();
  byId("new-game").inert = false;
  fillForm();
  focusBoard();
  const kept = JSON.parse(sessionStorage.getItem("games"));
  if (kept) {
    earlier = kept.earlier;
    listEarlier();
    showInForm(kept.match);
    await show(kept.match, kept.shown);
  }
  if (table.match) return;
  shelve(kept?.match);
  newGame();
})();
