// Draws the state of play, and fetches the estimates that only the drawing needs.
"use strict";

const PATIENCE_MILLISECONDS = 400; // a shorter wait would only flicker

let rated = { position: null, rates: [] }; // the win rates so far of one line of play
let isRating = false;
let owned = { seen: null, ownership: null };
let patience = null;

function render() {
  showWaiting();
  if (!table.match) return;
  const { match, seen, shown, count, hints, isAtEnd, isMarking, activity } = table;
  const wantsOwnership = isGo(match) && byId("show-ownership").checked && !count;
  if (wantsOwnership && owned.seen !== seen) fetchOwnership();
  board.show({
    isGo: isGo(match),
    size: sizeOf(match),
    stones: seen.board,
    last: match.position.moves[shown - 1],
    firstLabel: 1,
    dead: count?.dead,
    territory: count?.area,
    ownership: wantsOwnership ? owned.ownership : null,
    hints: hints.map((hint) => ({ move: hint.move, mark: hintMark(hint) })),
    open: table.mayMove ? 1 - 2 * seen.toPlay : 0,
    isMarking,
    pending: table.pending,
  });
  const texts = {
    matchup: matchupText(match),
    about: aboutText(match),
    status: statusText(table),
    details: detailsText(table),
    count: countText(table),
  };
  for (const [id, text] of Object.entries(texts)) if (byId(id).textContent !== text) byId(id).textContent = text;
  byId("hints").replaceChildren(...hints.map((hint) => element("li", { textContent: hintText(match, hint) })));
  byId("move").max = lengthOf(match);
  byId("move").value = table.wanted;
  renderGraph();

  const focused = document.activeElement;
  const isSearching = activity === "thinking" || activity === "hinting";
  const enabled = {
    pass: isGo(match) && table.mayMove,
    undo: table.hasResigned || seen.movers.includes(match.seat),
    resign: isAtEnd && !table.isOver && match.seat !== null,
    hint: !seen.outcome && !table.isOver && !activity,
    hurry: isSearching,
    "play-on": table.mayPlayOn,
    first: table.wanted > 0,
    back: table.wanted > 0,
    forward: table.wanted < lengthOf(match),
    last: table.wanted < lengthOf(match),
    download: isGo(match),
    "show-ownership": isGo(match),
  };
  for (const [id, isEnabled] of Object.entries(enabled)) byId(id).disabled = !isEnabled;
  byId("accept").hidden = !isMarking;
  if (focused.disabled || focused.hidden) focusBoard();
}

function focusBoard() {
  byId("board").focus({ preventScroll: true });
}

function showWaiting() {
  const sign = byId("waiting");
  sign.textContent = table.activity === "checking" ? "Waiting for the server…" : "";
  if (table.activity) {
    patience ??= setTimeout(() => sign.classList.add("shown"), PATIENCE_MILLISECONDS);
  } else {
    clearTimeout(patience);
    patience = null;
    sign.classList.remove("shown");
  }
}

function renderGraph() {
  const { match, shown } = table;
  const kept = rated.position ? sharedPositions(rated.position, match.position) : 0;
  rated = { position: match.position, rates: rated.rates.slice(0, kept) };
  graph.show(rated.rates, lengthOf(match), shown);
  const isOpen = byId("chances").open;
  byId("win-rate").textContent = winRateText(match, isOpen ? rated.rates[shown] : undefined);
  if (isOpen && !isRating && rated.rates.length <= lengthOf(match)) fetchWinRates();
}

// A failure leaves the graph short until the next move, which will say what is wrong.
async function fetchWinRates() {
  const { position, rates } = rated;
  isRating = true;
  const answer = await ask("win-rates", { ...position, start: rates.length }).catch(() => null);
  isRating = false;
  if (!answer) return;
  rated = { position, rates: [...rates, ...answer.winRates] };
  renderGraph();
}

async function fetchOwnership() {
  const mine = (owned = { seen: table.seen, ownership: null });
  try {
    mine.ownership = (await ask("ownership", table.position)).ownership;
  } catch (error) {
    complain(error);
  }
  if (mine === owned) render();
}

function complain(error) {
  byId("problem").textContent = sentence(error.message);
}
