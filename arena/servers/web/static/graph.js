// The first player's win rate after each move, drawn in an <svg> of 100 by 100.
"use strict";

class Graph {
  // onPick(move) is called for a click.
  constructor(svg, onPick) {
    this.svg = svg;
    this.length = 0;
    svg.addEventListener("click", ({ clientX }) => {
      const { left, width } = svg.getBoundingClientRect();
      onPick(Math.round((this.length * (clientX - left)) / width));
    });
  }

  // `rates` may not yet reach the last of the `length` moves.
  show(rates, length, shown) {
    this.length = length;
    const across = (move) => (length ? (100 * move) / length : 0);
    const points = rates.map((rate, move) => `${across(move)} ${100 * (1 - rate)}`);
    const outline = rates.length ? `M0 100L${points.join("L")}L${across(rates.length - 1)} 100Z` : "";
    this.svg.querySelector(".share").setAttribute("d", outline);
    this.svg.querySelector(".now").setAttribute("d", `M${across(shown)} 0V100`);
  }
}
