// Draws the page from the table, and changes nothing else.
"use strict";

const PATIENCE_MILLISECONDS = 400; // a shorter wait would only flicker
const MOST_HINTS_LISTED = 5;
const SMALLEST_SHARE = 0.02;

const board = new Board(byId("board"), (cell) => clickCell(cell));
const graph = new Graph(byId("graph"), (move) => stepTo(move));
const drawnLists = new Map();
let patience = null;

function render() {
  const { match, problem, failed, notes, menu } = table;
  say({ problem: sentence(problem), notes: notes.map(sentence).join(" ") });
  byId("retry").hidden = !failed;
  byId("gallery").hidden = Boolean(match);
  byId("this-game").hidden = byId("review").hidden = !match;
  byId("mlp").hidden = !menu.some(({ agents }) => agents.includes("mlp"));
  renderWaiting();
  renderEarlier();
  renderGo();
  if (!match) return;
  const seen = current("seen");
  const moveOf = (action) => seen.legal.find((move) => move.action === action);
  const hints = (seen && current("hints")?.moves)?.map((hint) => ({ ...hint, ...moveOf(hint.move) })) ?? [];
  const thought = table.showsThoughts && seen && match.thoughts[table.shown];
  renderPosition(seen, hints, thought);
  say({
    matchup: matchupText(match),
    about: aboutText(match),
    status: statusText(seen),
    details: detailsText(seen),
    thought: thought ? thoughtText(thought, match.sides[seen.movers.at(-1)]) : "",
    pause: table.pausedAt === null ? "Pause" : "Go on",
  });
  list("hints", hints.slice(0, MOST_HINTS_LISTED).map(hintText), (textContent) => element("li", { textContent }));
  byId("show-thoughts").checked = table.showsThoughts;
  Object.assign(byId("move"), { max: lengthOf(match), value: table.shown });
  const rates = knownRates();
  graph.show(rates.map(({ rate }) => rate), lengthOf(match), table.shown);
  say({ "win-rate": winRateText(match, table.showsGraph && rates[table.shown]) });
  // A button that is really disabled loses the focus, and the next Enter would go elsewhere.
  for (const [id, { isOn }] of Object.entries(ACTIONS)) byId(id).setAttribute("aria-disabled", !isOn());
}

function renderPosition(seen, hints, thought) {
  const { match, seen: before } = table;
  // Until the server has answered, the last position of this game stands in, or else its empty board.
  const isSameGame = before && sharedPositions(JSON.parse(before.key), positionAfter(match, table.shown)) > 0;
  const shown = seen ?? (isSameGame ? before : emptyPosition(entryFor(match.position)));
  const isNext = !seen && isSameGame && before.movers.length === table.shown - 1;
  const picked = current("picked");
  const moves = mayMove() ? seen.legal : [];
  byId("board").toggleAttribute("hidden", !shown.board);
  byId("picture").hidden = !shown.picture;
  byId("text").hidden = Boolean(shown.board || shown.picture);
  if (shown.picture) byId("picture").src = `data:image/png;base64,${shown.picture}`;
  if (!shown.board) say({ text: shown.text ?? "" });
  else {
    // Arrows for every move would hide the board, so only the best have one.
    const marked = hints.filter((hint) => hint.cells.length < 2 || shown.board.drops || hint.value === hints[0].value);
    const thoughts = (thought && !hints.length ? thought.moves : []).filter(({ share }) => share >= SMALLEST_SHARE);
    board.show({
      look: shown.board,
      ...shown,
      isOpen: moves.length > 0 || isMarking(),
      moves,
      picked: picked?.cell,
      pending: isNext ? before.legal.find(({ action }) => action === match.position.moves[table.shown - 1]) : null,
      marks: [
        ...marked.map((hint) => ({ cells: hint.cells, ...hintMark(hint) })),
        ...thoughts.map(({ cells, share }) => ({ cells, share, kind: "thought", text: String(Math.round(100 * share)) })),
      ],
      ...(seen && countOnBoard()),
    });
  }
  // They stay while the agent thinks, so that the focus and the layout do.
  const choices = picked?.choices ?? (shown.legal ?? []).filter(({ cells }) => !cells.length);
  list("choices", choices.map(({ action, name }) => [action, name]), ([action, name]) => {
    return element("button", { textContent: name.replace(/^pass$/, "Pass"), onclick: ({ detail }) => detail > 1 || playMove(action) });
  });
  for (const button of byId("choices").children) button.setAttribute("aria-disabled", !moves.length);
}

function emptyPosition({ board } = {}) {
  return { board, grid: Array(board ? board.rows * board.columns : 0).fill(0) };
}

function renderEarlier() {
  byId("earlier-games").hidden = !table.earlier.length;
  list("earlier", table.earlier.map((match) => [match.number, titleOf(match)]), ([number, textContent]) => {
    const [row, match] = [element("div"), () => table.earlier.find((one) => one.number === number)];
    const forget = () => update({ earlier: table.earlier.filter((one) => one !== match()) });
    row.append(
      element("button", { textContent, onclick: () => switchTo(match()) }),
      element("button", { textContent: "×", ariaLabel: `Forget game ${number}`, onclick: forget }),
    );
    return row;
  });
}

function renderWaiting() {
  const sign = byId("waiting");
  const isWaiting = activity() === "checking" || (activity() && table.searching !== running.main.id && activity() !== "counting");
  say({ waiting: isWaiting ? "Waiting for the server, which compiles at first use…" : "" });
  if (isWaiting) {
    patience ??= setTimeout(() => sign.classList.add("shown"), activity() === "checking" ? PATIENCE_MILLISECONDS : 5 * PATIENCE_MILLISECONDS);
  } else {
    clearTimeout(patience);
    patience = null;
    sign.classList.remove("shown");
  }
}

// Text that is set again is read out again.
function say(texts) {
  for (const [id, text] of Object.entries(texts)) if (byId(id).textContent !== text) byId(id).textContent = text;
}

// Elements that are made again lose the focus.
function list(id, items, make) {
  if (drawnLists.get(id) === JSON.stringify(items)) return;
  drawnLists.set(id, JSON.stringify(items));
  const hadFocus = byId(id).contains(document.activeElement);
  byId(id).replaceChildren(...items.map(make));
  if (hadFocus) (id === "choices" && byId(id).firstChild ? byId(id).firstChild : byId("board")).focus({ preventScroll: true });
}
