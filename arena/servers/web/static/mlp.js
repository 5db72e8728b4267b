// The MLP's forward pass, from the weights in DATA. A board is nine of 1 (X), -1 (O) and 0.
"use strict";

const dot = (weights, inputs) => weights.reduce((sum, weight, index) => sum + weight * inputs[index], 0);

function mlpOutputs(squares) {
  const hidden = DATA["hidden.weight"].map((weights) => Math.max(dot(weights, squares), 0));
  return DATA["output.weight"].map((weights, square) => dot(weights, hidden) + DATA["output.bias"][square]);
}

function mlpMove(squares) {
  const outputs = mlpOutputs(squares).map((output, square) => (squares[square] ? -Infinity : output));
  return outputs.indexOf(Math.max(...outputs));
}

// The rest only referees the game and shows it.
const LINES = ["012", "345", "678", "036", "147", "258", "048", "246"];
const PAUSE_MILLISECONDS = 600; // long enough to see the outputs that decide the net's move
const board = new Board(byId("board"), (square) => squares[square] || place(square));
let squares, last, person, pause;

function place(square) {
  squares[square] = squares.filter(Boolean).length % 2 ? -1 : 1;
  last = [square];
  render();
}

function render() {
  const winner = [1, -1].find((mark) => LINES.some((line) => [...line].every((at) => squares[at] === mark)));
  const isOver = winner || squares.every(Boolean);
  const isOwnTurn = (squares.filter(Boolean).length % 2 ? -1 : 1) === person;
  const choice = isOver ? null : mlpMove(squares);
  const notes = mlpOutputs(squares).map((output, at) => ({ text: output.toFixed(1), isBest: at === choice }));
  const isOpen = !isOver && isOwnTurn;
  const moves = squares.flatMap((mark, at) => (isOpen && !mark ? [{ cells: [at] }] : []));
  board.show({ look: DATA.look, grid: squares, last, notes, isOpen, moves, toPlay: Number(person < 0) });
  const ending = winner ? (winner === person ? "You win." : "You lose.") : "It is a draw.";
  byId("status").textContent = isOver ? ending : isOwnTurn ? "Your move." : "The net's move.";
  clearTimeout(pause);
  if (!isOver && !isOwnTurn) pause = setTimeout(place, PAUSE_MILLISECONDS, choice);
}

function newGame(mark) {
  [squares, last, person] = [Array(9).fill(0), [], mark];
  render();
}

byId("as-x").onclick = () => newGame(1);
byId("as-o").onclick = () => newGame(-1);
newGame(1);
