// What the play page says.
"use strict";

const RESULTS = ["Loss", "Draw", "Win"];
const sentence = (text) => text && `${text.replace(/^./, (first) => first.toUpperCase())}.`;
const SIGNED = { signDisplay: "exceptZero", minimumFractionDigits: 2, maximumFractionDigits: 2 };
const percent = (share) => `${Math.round(100 * share)}%`;

function matchupText(match) {
  const { info, sides, agents, source } = match;
  const seat = seatOf(match);
  if (!source && seat !== null) return `You (${sides[seat]}) against ${agents[1 - seat]}`;
  const name = (side) => (source ? (info[NAMES[side]] ?? "Unknown") : agents[side]);
  const player = (side) => `${name(side)} (${[sides[side], info[["BR", "WR"][side]]].filter(Boolean).join(", ")})`;
  return `${player(seat ?? 0)} against ${player(1 - (seat ?? 0))}`;
}

function aboutText(match) {
  return sentence([match.title, ...(isCounted(match) ? termsText(match) : [])].filter(Boolean).join(", "));
}

function titleOf(match) {
  const moves = `${lengthOf(match)} move${lengthOf(match) === 1 ? "" : "s"}`;
  const result = match.ending ? endingText(match, match.ending) : "Unfinished.";
  return `${match.number}. ${match.title}${match.source ? `, ${match.source}` : ""}, ${moves}: ${matchupText(match)}. ${result}`;
}

function endingText(match, { winner, how }) {
  if (winner === null) return "It is a draw.";
  const seat = seatOf(match);
  if (seat === 1 - winner && how === "by resignation") return "You resigned.";
  const verdict = seat === null ? `${match.sides[winner]} wins` : winner === seat ? "You win" : "You lose";
  return `${verdict}${how ? ` ${how}` : ""}.`;
}

function statusText(seen) {
  const { match } = table;
  if (activity() === "hinting") return "Looking for a hint…";
  if (activity() === "counting" && !currentCount()) return "Looking for dead stones…";
  if (isAtEnd() && match.ending) return endingText(match, match.ending);
  if (!seen) return "";
  if (isMarking()) return "Both passed. Click any stones that are marked wrongly, then accept the count.";
  if (seen.outcome) return sentence(seen.outcome.reason);
  if (activity() === "thinking") return `${match.agents[seen.toPlay]} is thinking…`;
  const last = seen.names.at(-1);
  const played = last ? `${match.sides[seen.movers.at(-1)]} ${last === "pass" ? "passed" : `played ${last}`}. ` : "";
  return played + (seen.toPlay === seatOf(match) ? "Your move." : `${match.sides[seen.toPlay]} is to move.`);
}

function detailsText(seen) {
  const move = `Move ${table.shown}${isAtEnd() ? "" : ` of ${lengthOf(table.match)}`}.`;
  return seen?.captures ? `${move} Captures: ${table.match.sides.map((side, at) => `${side} ${seen.captures[at]}`).join(", ")}.` : move;
}

function thoughtText({ value, simulations, moves }, side) {
  const shares = moves.slice(0, 4).map(({ name, share }) => `${name} ${percent(share)}`).join(", ");
  if (value === null) return `${side}'s policy was ${shares}.`;
  return `${side}'s value was ${value.toLocaleString("en", SIGNED)}, after ${simulations.toLocaleString("en")} simulations: ${shares}.`;
}

// A hint has an exact value, or a win rate, or neither.
function hintMark({ winRate, value }) {
  if (value !== undefined) return { text: RESULTS[value + 1], kind: `hint ${RESULTS[value + 1].toLowerCase()}` };
  return { text: winRate === undefined ? "" : String(Math.round(100 * winRate)), kind: "hint" };
}

function hintText({ name, value, winRate, isSettled }) {
  if (value !== undefined) return `${name}: a ${RESULTS[value + 1].toLowerCase()} with best play`;
  if (winRate !== undefined) return `${name}: ${percent(winRate)} win rate`;
  return `${name}: ${isSettled ? "the game is settled" : "a first guess"}`;
}

function winRateText({ sides }, rated) {
  if (!rated) return `${sides[0]}'s chances`;
  if (rated.source !== "best play") return `${sides[0]}'s chances, by ${rated.source}: ${percent(rated.rate)}`;
  return `With best play, ${rated.rate === 0.5 ? "it is a draw" : `${sides[1 - rated.rate]} wins`}`;
}
