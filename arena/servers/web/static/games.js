// The form for a new game, and the start of the page.
"use strict";

const chosenEntry = () => table.menu[byId("game").selectedIndex];
const labelsOf = ({ agents, rounds }) => [...agents, ...Object.values(rounds).flat()];

// That of the same game, and of the same size if there is one.
function entryFor({ game, size }) {
  const entries = table.menu.filter(({ position }) => position.game === game);
  return entries.find(({ position }) => position.size === size) ?? entries[0];
}

// The form's, unless it has been set to another game than that of `match`.
function chosenAgents(match = null) {
  if (match && chosenEntry().position.game !== match.position.game) {
    return match.agents.some(Boolean) ? match.agents : [null, entryFor(match.position).usual];
  }
  const [agent, seat] = [byId("agent").value, byId("seat").value];
  return seat === "watch" ? [byId("other").value, agent] : seat === "0" ? [null, agent] : [agent, null];
}

const chosenOpponent = () => chosenAgents(table.match).findLast(Boolean);

function fillForm(wanted = [byId("other").value, byId("agent").value]) {
  const entry = chosenEntry();
  ["other", "agent"].forEach((id, at) => {
    const groups = Object.entries(entry.rounds).filter(([, rounds]) => rounds.length).map(([label, rounds]) => {
      const group = element("optgroup", { label: `The nets that ${label} kept` });
      group.append(...rounds.map((round) => new Option(round, round)));
      return group;
    });
    byId(id).replaceChildren(...entry.agents.map((label) => new Option(label, label)), ...groups);
    byId(id).value = labelsOf(entry).includes(wanted[at]) ? wanted[at] : entry.usual;
  });
  const isWatching = byId("seat").value === "watch";
  entry.sides.forEach((side, seat) => (byId("seat").options[seat].text = side));
  say({ "other-side": entry.sides[0], "agent-side": isWatching ? entry.sides[1] : "Opponent" });
  byId("other-label").hidden = !isWatching;
  byId("terms").hidden = !isCounted(entry);
}

// A record's komi and handicap belong to its players, so they stay out of the form.
function showInForm(match) {
  const { position, agents, source } = match;
  byId("game").selectedIndex = table.menu.indexOf(entryFor(position));
  if (agents.some(Boolean)) byId("seat").value = seatOf(match) ?? "watch";
  if (isCounted(match) && !source) showTerms(position);
  fillForm(isWatched(match) ? agents : [byId("other").value, agents.find(Boolean) ?? byId("agent").value]);
}

// The server may have been started again, with another game.
function isOffered({ position, title }) {
  return position.game === "own" ? entryFor(position)?.title === title : Boolean(entryFor(position));
}

function switchTo(match, changes = {}, losesNothing = false) {
  if (!isOffered(match)) return update({ problem: `the server no longer offers ${match.title}` });
  showInForm(match);
  const showsThoughts = isWatched(match) || (table.showsThoughts && !isWatched(table.match ?? match));
  update({ ...replacedBy(match, { losesNothing }), pausedAt: null, showsThoughts, notes: [], collection: null, ...changes });
  if (document.activeElement.id !== "collection-game") byId("board").focus({ preventScroll: true });
}

function newGame() {
  const entry = chosenEntry();
  const position = isCounted(entry) ? chosenTerms(entry.position) : entry.position;
  switchTo(newMatch(entry, { ...position, moves: [] }, chosenAgents()));
}

function chooseGame(place) {
  byId("game").selectedIndex = place;
  fillForm([chosenEntry().usual, chosenEntry().usual]);
}

function drawGallery() {
  table.menu.forEach((entry, place) => {
    const button = element("button", { onclick: () => (chooseGame(place), newGame()) });
    const svg = button.appendChild(document.createElementNS(byId("board").namespaceURI, "svg"));
    svg.classList.add("board");
    svg.ariaHidden = true;
    if (entry.board) new Board(svg).show({ look: entry.board, ...emptyPosition(entry) });
    button.append(entry.title);
    byId("gallery").append(button);
  });
}

byId("game").onchange = () => (chooseGame(byId("game").selectedIndex), render());
byId("seat").onchange = byId("agent").onchange = byId("other").onchange = () => (fillForm(), render());
byId("new-game").onsubmit = (event) => {
  event.preventDefault();
  newGame();
};

(async () => {
  const response = await fetch("api/menu").catch(() => null);
  if (!response?.ok) return update({ problem: "the server does not answer" });
  const menu = await response.json();
  const kept = JSON.parse(sessionStorage.getItem("table")) ?? {};
  update({ menu });
  byId("game").append(...menu.map(({ title }) => new Option(title)));
  chooseGame(Math.max(menu.findIndex(({ hasOwnAgent }) => hasOwnAgent), 0));
  if (isCounted(chosenEntry())) showTerms(chosenEntry().position);
  drawGallery();
  const goesOn = kept.match && isOffered(kept.match);
  if (goesOn) showInForm(kept.match);
  update(goesOn ? kept : { ...kept, match: null, earlier: [kept.match ?? [], kept.earlier ?? []].flat() });
  if (goesOn) byId("board").focus({ preventScroll: true });
  else if (menu.length === 1) newGame();
})();
