// A match is plain data, which a reload keeps. No function here changes the one that it is given.
//   position  the whole line of play, as the worker protocol has it
//   agent, seat  the opponent and the person's side; null in a record that they have not joined
//   info  SGF's game-info properties
//   ending  null, or the result: winner, how, and isCount if the board decided it
//   dead  the stones that are marked dead, or null until they have been judged
//   isRecord  whether it is just as a file gave it
"use strict";

const PERSON = "You";
const THEN = ", then "; // between the names of those who have played one side
const NAMES = ["PB", "PW"];

const isGo = ({ position }) => position.game === "go";
const sizeOf = (match) => (isGo(match) ? match.position.size : 3);
const lengthOf = ({ position }) => position.moves.length;
const latestName = (names = "") => names.split(THEN).at(-1);

function newMatch(position, agent, seat) {
  const now = new Date();
  const date = [now.getFullYear(), now.getMonth() + 1, now.getDate()].map((part) => String(part).padStart(2, "0"));
  const info = { [NAMES[seat]]: PERSON, [NAMES[1 - seat]]: agent, DT: date.join("-") };
  return { position, agent, seat, info, ending: null, dead: null, isRecord: false };
}

// A record that names the person gives them their side again, and their opponent if it is on offer.
function matchOfRecord({ position, info, ending }, agents, usualAgent) {
  const names = NAMES.map((name) => latestName(info[name]));
  const seat = names.includes(PERSON) ? names.indexOf(PERSON) : null;
  const agent = seat !== null && agents.includes(names[1 - seat]) ? names[1 - seat] : usualAgent;
  return { position, agent, seat, info, ending, dead: null, isRecord: true };
}

function positionAfter({ position }, count) {
  const edits = position.edits?.filter(({ after }) => after <= count);
  return { ...position, edits, moves: position.moves.slice(0, count) };
}

// The match taken up again after `count` moves, with the person in `seat`.
function resumed(match, count, seat) {
  const { RE, RU, ...info } = match.info; // from here on, the result is ours, and the position names the rules
  NAMES.forEach((name, side) => {
    const player = side === seat ? PERSON : match.agent;
    if (latestName(info[name]) !== player) info[name] = `${info[name] ?? "Unknown"}${THEN}${player}`;
  });
  return { ...newMatch(positionAfter(match, count), match.agent, seat), info };
}

function withMove(match, action) {
  return { ...match, position: { ...match.position, moves: [...match.position.moves, action] } };
}

// After two passes, it is the person who has something to prove.
function reopened(match) {
  const edits = [...(match.position.edits ?? []), { after: lengthOf(match), toPlay: match.seat }];
  return { ...match, position: { ...match.position, edits } };
}

function resignedBy(match, loser) {
  const ending = { winner: 1 - loser, how: "by resignation", isCount: false };
  return { ...match, ending, info: { ...match.info, RE: `${"WB"[loser]}+R` } };
}

function scoreText(score) {
  return score ? `${score > 0 ? "B" : "W"}+${Number(Math.abs(score).toFixed(6))}` : "0";
}

function endedBy(match, { score, dead }) {
  const RE = scoreText(score);
  const ending = { winner: score ? Number(score < 0) : null, how: `by ${RE.slice(2)}`, isCount: true };
  return { ...match, ending, dead, info: { ...match.info, RE } };
}

// How many positions, from the first, two lines of play have in common.
function sharedPositions(one, other) {
  const rules = (position) => JSON.stringify({ ...position, moves: null });
  if (rules(one) !== rules(other)) return 0;
  const parting = one.moves.findIndex((move, index) => move !== other.moves[index]);
  return (parting < 0 ? one.moves.length : parting) + 1;
}
