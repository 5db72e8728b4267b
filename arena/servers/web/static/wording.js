// What the play page says. `table` is the state of play, as play.js keeps it.
"use strict";

const sideName = (player, go) => (go ? ["Black", "White"] : ["X", "O"])[player];
const sentence = (text) => `${text.replace(/^./, (first) => first.toUpperCase())}.`;
const nameOfMove = (match, action) => (isGo(match) ? moveName(action, sizeOf(match)) : `Square ${action + 1}`);

function matchupText(match) {
  const { seat, info, agent, isRecord } = match;
  if (!isRecord) return `You (${sideName(seat, isGo(match))}) against ${agent}`;
  const player = (side) => `${info[NAMES[side]] ?? "Unknown"} (${[sideName(side, true), info[["BR", "WR"][side]]].filter(Boolean).join(", ")})`;
  const first = seat ?? 0;
  return `${player(first)} against ${player(1 - first)}`;
}

function aboutText(match) {
  if (!isGo(match)) return "";
  const { info, position } = match;
  const handicap = position.handicap ?? Number(info.HA);
  const facts = [info.EV, match.isRecord && info.DT, handicap > 1 && `handicap ${handicap}`, `komi ${position.komi}`];
  return sentence(facts.filter(Boolean).join(", "));
}

function titleOf(match) {
  const game = isGo(match) ? `Go ${sizeOf(match)}×${sizeOf(match)}` : "Tic-tac-toe";
  return `${game}, ${lengthOf(match)} move${lengthOf(match) === 1 ? "" : "s"}: ${matchupText(match)}`;
}

function endingText(match, { winner, how }) {
  if (winner === null) return "It is a draw.";
  if (match.seat === 1 - winner && how === "by resignation") return "You resigned.";
  const verdict = match.seat === null ? `${sideName(winner, true)} wins` : winner === match.seat ? "You win" : "You lose";
  return `${verdict}${how ? ` ${how}` : ""}.`;
}

function statusText(table) {
  const { match, seen, shown, activity } = table;
  if (activity === "hinting") return "Looking for a hint…";
  if (activity === "counting") return "Looking for dead stones…";
  if (table.isAtEnd && match.ending) return endingText(match, match.ending);
  if (table.isMarking) return "Both passed. Click any stones that are marked wrongly, then accept the count.";
  if (seen.outcome) return isGo(match) ? "Both passed." : endingText(match, seen.outcome);
  if (activity && table.isAtEnd && !match.isRecord && seen.toPlay !== match.seat) return `${match.agent} is thinking…`;
  const last = match.position.moves[shown - 1];
  const deed = last === sizeOf(match) ** 2 ? "passed" : `played ${isGo(match) ? nameOfMove(match, last) : `square ${last + 1}`}`;
  const played = shown ? `${sideName(seen.movers.at(-1), isGo(match))} ${deed}. ` : "";
  return played + (seen.toPlay === match.seat ? "Your move." : `${sideName(seen.toPlay, isGo(match))} is to move.`);
}

function detailsText({ match, seen, shown, isAtEnd }) {
  const move = `Move ${shown}${isAtEnd ? "" : ` of ${lengthOf(match)}`}.`;
  return isGo(match) ? `${move} Captures: Black ${seen.captures[0]}, White ${seen.captures[1]}.` : move;
}

function countText({ match, count }) {
  if (!count) return "";
  const handicap = count.compensation ? ` + ${count.compensation} for the handicap` : "";
  const area = `${count.isTerritory ? "Territory and prisoners" : "Area"}: Black ${count.black}, White ${count.white} + ${match.position.komi} komi${handicap}.`;
  const text = `${area} That makes ${count.score ? scoreText(count.score) : "a draw"}.`;
  if (!match.isRecord || !match.ending) return text;
  return endedBy(match, count).ending.how === match.ending.how ? text : `${text} The result above is the record's.`;
}

// In Go a hint has a win rate. In tic-tac-toe it has an exact value, whose sign is the result.
function hintMark({ winRate, value }) {
  return value === undefined ? Math.round(100 * winRate) : ["Loss", "Draw", "Win"][Math.sign(value) + 1];
}

function hintText(match, hint) {
  const name = nameOfMove(match, hint.move);
  if (hint.value !== undefined) return `${name}: a ${hintMark(hint).toLowerCase()} with best play`;
  return hint.winRate === undefined ? `${name}: the game is settled` : `${name}: ${hintMark(hint)}% win rate`;
}

function winRateText(match, rate) {
  const side = sideName(0, isGo(match));
  if (rate === undefined) return `${side}'s chances`;
  if (isGo(match)) return `${side}'s chances, by the net: ${Math.round(100 * rate)}%`;
  return `With best play, ${rate === 0.5 ? "it is a draw" : `${sideName(1 - rate, false)} wins`}`;
}
