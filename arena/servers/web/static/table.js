// The page's whole state. Only `update` changes it, and all work follows from what it then is.
//
// An answer from the server carries the `key` of its position, and counts only while that is shown.
// So nothing has to be reset, and a late answer can do no harm.
"use strict";

const MOST_UNFINISHED = 30; // in the list of earlier games
const SHORTEST_WATCHED_MOVE = 500; // milliseconds
const MOVES_THOUGHT_OF = 12;
const KEPT = ["match", "shown", "earlier", "matches", "pausedAt", "showsThoughts"]; // across a reload

let table = Object.freeze({
  menu: [],
  match: null,
  shown: 0, // how many of its moves are on the board
  earlier: [], // matches that were put aside, the latest first
  matches: 0, // how many there have been
  pausedAt: null, // the number of moves at which agents wait
  showsThoughts: false,
  showsOwnership: false,
  showsGraph: true,
  collection: null, // a file of several games
  notes: [],
  problem: "",
  failed: null, // the task that did
  searching: null, // the task that can be hurried
  seen: null,
  picked: null, // a cell that was clicked, with the moves that it leaves open
  hints: null,
  count: null,
  owned: null,
  rated: null,
});
const engine = new Engine();
const running = {}; // by channel: the task in progress

const keyOf = ({ match, shown }) => match && JSON.stringify(positionAfter(match, shown));
const current = (name) => (table[name] && table[name].key === keyOf(table) ? table[name] : null);
const isAtEnd = () => table.shown === lengthOf(table.match);
const isOver = () => isAtEnd() && Boolean(table.match.ending || current("seen")?.outcome);
const activity = () => running.main?.kind ?? null;

function update(changes) {
  table = Object.freeze({ ...table, ...changes });
  if (table.failed && mainTask()?.id !== table.failed) table = Object.freeze({ ...table, failed: null, problem: "" });
  if (KEPT.some((name) => name in changes)) keep();
  for (const [channel, task] of Object.entries({ main: mainTask(), graph: graphTask(), ownership: ownershipTask() })) {
    start(channel, task?.id === table.failed ? null : task);
  }
  render();
}

// The changes that show `next`. The match that it replaces is put aside, if anything would be lost.
function replacedBy(next, { losesNothing = false } = {}) {
  const old = table.match;
  const isKept = old && lengthOf(old) + Boolean(old.source) > 0 && !losesNothing && old !== next;
  let unfinished = 0;
  const earlier = [...(isKept ? [old] : []), ...table.earlier.filter((one) => one !== next)].filter(
    (one) => one.ending || one.source || ++unfinished <= MOST_UNFINISHED,
  );
  const isNew = !next.number || (isKept && next.number === old.number);
  const matches = table.matches + isNew;
  return { match: isNew ? { ...next, number: matches } : next, shown: lengthOf(next), earlier, matches, problem: "", failed: null };
}

function keep() {
  try {
    sessionStorage.setItem("table", JSON.stringify(Object.fromEntries(KEPT.map((name) => [name, table[name]]))));
  } catch {
    table = Object.freeze({ ...table, notes: ["the browser has no room for these games, so a reload would lose the latest"] });
  }
}

// A task's `run` resolves to changes. Whatever else ran in its channel is given up.
function start(channel, task) {
  if (running[channel]?.id === task?.id) return;
  running[channel]?.controller.abort();
  running[channel] = task && { ...task, controller: new AbortController() };
  if (!task) return;
  const { signal } = running[channel].controller;
  const finish = (changes) => {
    if (signal.aborted) return;
    running[channel] = null;
    update(changes);
  };
  task.run(signal).then(finish, ({ message }) => finish(task.onError?.(message) ?? { failed: task.id, problem: message }));
}

function mainTask() {
  const { match, pausedAt } = table;
  if (!match) return null;
  const [key, seen] = [keyOf(table), current("seen")];
  const position = JSON.parse(key);
  const task = (kind, run, more = "") => ({ kind, id: `${kind} ${match.number} ${key} ${more}`, run });
  if (!seen) return task("checking", async (signal) => ({ seen: { ...(await ask("position", position, signal)), key } }));
  if (needsCount()) return task("counting", (signal) => countBoard(position, signal), JSON.stringify([match.dead, table.count?.toggle]));
  if (isAtEnd() && seen.outcome && !match.ending && !isCounted(match)) {
    return task("checking", async () => ({ match: { ...match, ending: { winner: seen.outcome.winner, how: `(${seen.outcome.reason})` } } }), "the end");
  }
  if (current("hints")?.moves === null) return task("hinting", (signal) => findHints(position, signal));
  const agent = match.agents[seen.toPlay];
  const mayMove = agent && isAtEnd() && !isOver() && !match.source && (pausedAt === null || lengthOf(match) < pausedAt);
  return mayMove ? task("thinking", (signal) => letAgentMove(agent, position, signal), agent) : null;
}

function choose(request, signal) {
  const againstPerson = !current("seen").allAlive;
  return engine.choose({ againstPerson, ...request }, signal, () => update({ searching: running.main.id }));
}

async function letAgentMove(agent, position, signal) {
  const { match, seen } = table;
  const pause = new Promise((resolve) => setTimeout(resolve, isWatched(match) && table.pausedAt === null ? SHORTEST_WATCHED_MOVE : 0));
  const result = await choose({ ...position, agent, top: MOVES_THOUGHT_OF }, signal).catch(({ message }) => {
    throw new Error(`${agent} did not move: ${message}`);
  });
  await pause;
  if (result.resigned) return { match: resignedBy(match, seen.toPlay), searching: null };
  return { match: withMove(match, result.move, thoughtIn(result, seen.legal)), shown: lengthOf(match) + 1, searching: null };
}

async function findHints(position, signal) {
  const { key, adviser } = table.seen;
  let { hints: moves } = await ask("hints", position, signal);
  if (!moves.length) {
    const result = await choose({ ...position, agent: adviser, maxSeconds: 1.5, maxSimulations: 20000 }, signal);
    moves = result.topMoves.length ? result.topMoves : [{ move: result.move, isSettled: result.settled }];
  }
  return { hints: { key, moves }, searching: null };
}

// The rates of those positions that the line still has.
function knownRates() {
  const { rated, match } = table;
  return rated ? rated.rates.slice(0, sharedPositions(rated.position, match.position)) : [];
}

// It waits for the first moves, whose agents would otherwise wait for its compiling.
function graphTask() {
  const { match, showsGraph, rated } = table;
  if (!match || !showsGraph || (lengthOf(match) < 2 && !match.source)) return null;
  const [rates, { position }] = [knownRates(), match];
  const id = `${rates.length} ${JSON.stringify(position)}`;
  if (rates.length > lengthOf(match) || rated?.failed === id) return null;
  const run = async (signal) => {
    const answer = await ask("win-rates", { ...position, start: rates.length }, signal);
    return { rated: { position, rates: [...rates, ...answer.rates] } };
  };
  // The graph stays short until the next move, which will say what is wrong.
  return { id, run, onError: () => ({ rated: { position, rates, failed: id } }) };
}
