// What only Go has: the count with its dead stones, ownership, handicaps and SGF.
//   A match also has dead, the stones that are marked, and hasKomi, which is false if no one gave one.
"use strict";

const isCounted = ({ position }) => position.game === "go";
const isMarking = () => Boolean(currentCount()?.area) && !table.match.ending;

function currentCount() {
  const count = table.match && current("count");
  return count && isAtEnd() && count.number === table.match.number ? count : null;
}

function needsCount() {
  const { match } = table;
  const hasEnded = match.ending ? match.ending.isCount : current("seen").outcome;
  return isCounted(match) && isAtEnd() && hasEnded && (!currentCount() || "toggle" in currentCount());
}

async function countBoard(position, signal) {
  const { match, seen } = table;
  const answer = await ask("count", { ...position, dead: match.dead, toggle: currentCount()?.toggle }, signal);
  const count = { ...answer, key: seen.key, number: match.number };
  return { count, match: seen.allAlive && !match.ending ? endedBy(match, count) : { ...match, dead: count.dead } };
}

function markChain(cell) {
  if (table.seen.grid[cell] && !activity()) update({ count: { ...table.count, toggle: cell } });
}

function scoreText(score) {
  return score ? `${score > 0 ? "B" : "W"}+${Number(Math.abs(score).toFixed(6))}` : "0";
}

function endedBy(match, { score, dead }) {
  const RE = scoreText(score);
  const ending = { winner: score ? Number(score < 0) : null, how: `by ${RE.slice(2)}`, isCount: true };
  return { ...match, ending, dead, hasKomi: true, info: { ...match.info, RE } };
}

// After two passes, it is the person who has something to prove.
function reopened(match) {
  const edits = [...(match.position.edits ?? []), { after: lengthOf(match), toPlay: seatOf(match) ?? table.seen.toPlay }];
  return { ...match, position: { ...match.position, edits } };
}

function ownershipTask() {
  const key = keyOf(table);
  if (!table.match || !isCounted(table.match) || !table.showsOwnership || current("owned")) return null;
  const run = async (signal) => ({ owned: { ...(await ask("ownership", JSON.parse(key), signal)), key } });
  return { id: key, run, onError: (problem) => ({ owned: { key }, problem }) };
}

function countOnBoard() {
  const count = currentCount();
  return count?.area ? { dead: count.dead, territory: count.area } : { ownership: table.showsOwnership ? current("owned")?.ownership : null };
}

function countText() {
  const [{ match }, count] = [table, currentCount()];
  if (!count) return "";
  if (count.isUnfinished) return "The record is unfinished: it stops before the end of the game, so the board is not counted.";
  const handicap = count.compensation ? ` + ${count.compensation} for the handicap` : "";
  const points = `${count.isTerritory ? "Territory and prisoners" : "Area"}: Black ${count.black}, White ${count.white}`;
  const total = count.score ? scoreText(count.score) : "a draw";
  if (match.hasKomi === false) return `${points}${handicap}. That makes ${total} before the komi, which is unknown.`;
  const text = `${points} + ${match.position.komi} komi${handicap}. That makes ${total}.`;
  const { winner, how } = endedBy(match, count).ending;
  const differs = match.source && match.ending && (winner !== match.ending.winner || (winner !== null && how !== match.ending.how));
  return differs ? `${text} The result above is the record's.` : text;
}

function termsText({ info, position, hasKomi, source }) {
  const handicap = position.handicap ?? Number(info.HA);
  const rules = position.rules && position.rules !== "chinese" && `${info.RU ?? position.rules.replace("_", " ")} rules`;
  return [info.EV, source && info.DT, handicap > 1 && `handicap ${handicap}`, `komi ${hasKomi === false ? "unknown" : position.komi}`, rules];
}

function chosenTerms(position) {
  const isJapanese = byId("rules").value === "japanese";
  const terms = { komi: byId("komi").valueAsNumber, handicap: Number(byId("handicap").value) };
  return { ...position, ...terms, ...(isJapanese && { rules: "japanese", ko: "simple" }) };
}

function showTerms({ komi, handicap = 0, rules }) {
  byId("komi").value = komi;
  byId("handicap").value = handicap;
  byId("rules").value = rules === "japanese" ? rules : "chinese";
}

// A record that names the person gives them their side again, and their opponent if it is on offer.
function matchOfRecord({ position, info, ending, dead, hasKomi }, source) {
  const entry = entryFor(position);
  const names = NAMES.map((name) => latestName(info[name]));
  const agents = names.map((name) => (!names.includes(PERSON) || name === PERSON ? null : entry.agents.includes(name) ? name : entry.usual));
  const game = { ...entry, title: `${position.size}x${position.size} Go` };
  return { ...newMatch(game, position, agents), info, ending, dead, hasKomi, source };
}

// It changes nothing until the file has been read, so a bad one disturbs no game.
async function loadSgf(file, number, isLeafing = false) {
  try {
    const record = await post(`record?game=${number}`, file);
    const collection = record.games > 1 ? { file, games: record.games, number } : null;
    if (record.fault) return update({ problem: record.fault, collection: collection ?? table.collection });
    const source = collection ? `game ${number} of ${file.name}` : file.name;
    const notes = [...(collection ? [`this is game ${number} of ${record.games.toLocaleString("en")} in the file`] : []), ...record.warnings];
    // Leafing through a collection should not crowd out the other games.
    const losesNothing = isLeafing && Boolean(table.match?.source?.endsWith(` of ${file.name}`));
    switchTo(matchOfRecord(record, source), { collection, notes }, losesNothing);
  } catch ({ message }) {
    update({ problem: message });
  }
}

async function downloadSgf() {
  const { position, info, source, dead, hasKomi } = table.match;
  const unknown = { RE: "", ...(source && { RU: "" }), ...(hasKomi === false && { KM: "" }) }; // the server would fill these in
  try {
    const { sgf } = await ask("to-sgf", { ...position, dead, info: { ...unknown, ...info } });
    const href = URL.createObjectURL(new Blob([sgf], { type: "application/x-go-sgf" }));
    element("a", { href, download: "game.sgf" }).click();
    URL.revokeObjectURL(href);
  } catch ({ message }) {
    update({ problem: `not saved: ${message}` });
  }
}

function renderGo() {
  const { match, collection, menu } = table;
  const isShown = Boolean(match) && isCounted(match);
  byId("count").textContent = isShown ? countText() : "";
  byId("accept").hidden = !isMarking();
  byId("ownership").hidden = byId("download").hidden = !isShown;
  byId("load").hidden = !menu.some(isCounted);
  byId("collection").hidden = !collection;
  if (!collection) return;
  byId("collection-title").textContent = `Game to show, of the ${collection.games.toLocaleString("en")} in ${collection.file.name}`;
  byId("collection-game").max = collection.games;
  if (document.activeElement.id !== "collection-game") byId("collection-game").value = collection.number;
}

byId("accept").onclick = () => {
  if (!activity()) update({ match: endedBy(table.match, table.count) });
  byId("board").focus();
};
byId("show-ownership").onchange = ({ target }) => update({ showsOwnership: target.checked });
byId("handicap").onchange = ({ target }) => (byId("komi").value = Number(target.value) ? 0.5 : 7.5);
byId("load").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  if (target.files.length) loadSgf(target.files[0], 1);
  target.value = "";
  byId("board").focus();
};
byId("collection-game").onchange = ({ target }) => target.reportValidity() && loadSgf(table.collection.file, target.valueAsNumber, true);
byId("download").onclick = downloadSgf;
