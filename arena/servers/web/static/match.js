// A match is plain data, which a reload keeps. No function here changes the one that it is given.
//   number  which tells it from the others in this tab
//   title, sides  the game's name, and its players'
//   position  the whole line of play, as the worker protocol has it
//   agents  one for each side, or null for a person
//   info  the players' names and other facts, by their names in SGF
//   ending  null, or the result: winner and how
//   thoughts  by the number of the move: what its agent thought
//   source  null, or where it came from while it is just as a file gave it
"use strict";

const PERSON = "You";
const THEN = ", then "; // between the names of those who have played one side
const NAMES = ["PB", "PW"];

const lengthOf = ({ position }) => position.moves.length;
const latestName = (names = "") => names.split(THEN).at(-1);
const isWatched = ({ agents }) => !agents.includes(null);
// The person's side, if they have just one.
const seatOf = ({ agents }) => (agents.filter((agent) => agent === null).length === 1 ? agents.indexOf(null) : null);

function newMatch({ title, sides }, position, agents) {
  const now = new Date();
  const date = [now.getFullYear(), now.getMonth() + 1, now.getDate()].map((part) => String(part).padStart(2, "0"));
  const info = { PB: agents[0] ?? PERSON, PW: agents[1] ?? PERSON, DT: date.join("-") };
  return { title, sides, position, agents, info, ending: null, thoughts: {}, source: null };
}

function positionAfter({ position }, count) {
  const edits = position.edits?.filter(({ after }) => after <= count);
  return { ...position, edits, moves: position.moves.slice(0, count) };
}

// The match taken up again after `count` moves, by these `agents`.
function resumed(match, count, agents) {
  const { RE, RU, ...info } = match.info; // the result is open again, and the position names the rules
  NAMES.forEach((name, side) => {
    const player = agents[side] ?? PERSON;
    if (latestName(info[name]) !== player) info[name] = `${info[name] ?? "Unknown"}${THEN}${player}`;
  });
  const thoughts = Object.fromEntries(Object.entries(match.thoughts).filter(([number]) => number <= count));
  return { ...newMatch(match, positionAfter(match, count), agents), number: match.number, hasKomi: match.hasKomi, info, thoughts };
}

function withMove(match, action, thought = null) {
  const thoughts = thought ? { ...match.thoughts, [lengthOf(match) + 1]: thought } : match.thoughts;
  return { ...match, thoughts, position: { ...match.position, moves: [...match.position.moves, action] } };
}

function resignedBy(match, loser) {
  const ending = { winner: 1 - loser, how: "by resignation" };
  return { ...match, ending, info: { ...match.info, RE: `${"WB"[loser]}+R` } };
}

// What a worker's result says of the `legal` moves: their visits, or else the net's policy.
function thoughtIn({ value, topMoves, simulations }, legal) {
  const visits = topMoves.reduce((sum, top) => sum + top.visits, 0);
  const shareOf = (top) => (visits ? top.visits / Math.max(visits, simulations) : top.prior);
  const moves = topMoves.map((top) => ({ ...legal.find(({ action }) => action === top.move), share: shareOf(top) }));
  return moves.length ? { value, simulations, moves } : null;
}

// How many positions, from the first, two lines of play have in common.
function sharedPositions(one, other) {
  const rules = (position) => JSON.stringify({ ...position, moves: null });
  if (rules(one) !== rules(other)) return 0;
  const parting = one.moves.findIndex((move, index) => move !== other.moves[index]);
  return (parting < 0 ? one.moves.length : parting) + 1;
}
