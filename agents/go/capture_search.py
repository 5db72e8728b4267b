"""An exact search of a local fight: whether the attacker can force a point to become its own.

The fight is a small graph, and a set of its nodes is the bits of an integer. Side 0 attacks. There
are no ko threats from outside, and a fight that never ends captures nothing.
"""

from typing import NamedTuple

import numpy as np

from ...envs.compiling.kernels import inlined, kernel
from ...envs.compiling.structs import Array

MOST_NODES = 58
SURE_EYES = 7  # no killing shape has so many stones, so whoever captures them lives there
CAPTURED, SURVIVES, UNKNOWN = range(3)

_FIRST_LIMIT = 1000
_PASS = 1 << MOST_NODES
_LOWEST_BIT = np.zeros(67, np.int64)  # 2 generates the integers modulo 67
_LOWEST_BIT[[2**bit % 67 for bit in range(MOST_NODES + 1)]] = range(MOST_NODES + 1)
# A row of the table. The turn is the side to move, plus 2 after a pass, plus 4 times the ko's bit.
_ATTACKER, _DEFENDER, _SAFE, _TURN, _MARK, _UNTRIED, _PARENT, _COLUMNS = range(8)
_WON = -1  # as a mark. Otherwise it is twice the last sweep, plus 1 if that met the row again

State = tuple[int, int, int, int]


class Fight(NamedTuple):
    around: Array  # by node: its neighbours
    stones: Array  # by node: how many it stands for
    after: Array  # by node: those that are to be filled before it
    beside_wall: Array  # by side: the nodes that touch its stones that cannot be captured
    playable: Array  # by side


def fight_out(fight: Fight, start: State, target: int, most_states: int) -> tuple[int, int]:
    """`CAPTURED`, `SURVIVES` or `UNKNOWN`, and how many states that took."""
    for limit in (min(_FIRST_LIMIT, most_states), most_states):  # a large table is slow to clear
        table = np.zeros((2 ** (3 * limit // 2 + 2).bit_length(), _COLUMNS), np.int64)
        answer, states = _search(fight, start, target, table, limit)
        if answer != UNKNOWN:
            break
    return answer, states


@kernel
def _search(fight: Fight, start: State, target: int, table: Array, limit: int) -> tuple[int, int]:
    """A state that is met again counts as survival. If it was lost after all, the sweep repeats."""
    root = _row_of(table, start)
    states, sweep, was_misled = 0, 0, True
    while was_misled and table[root, _MARK] != _WON:
        row, parent, sweep, was_misled = root, -1, sweep + 2, False
        while row >= 0:
            state = _state_at(table, row)
            side = state[3] & 1
            if table[row, _MARK] < sweep:
                states += 1
                if states > limit:
                    return UNKNOWN, states
                table[row, _MARK], table[row, _PARENT] = sweep, parent
                table[row, _UNTRIED] = fight.playable[side] & ~(state[0] | state[1] | state[3] >> 2)
            untried, is_won = table[row, _UNTRIED], side == 1
            if untried:
                move = _PASS if side and untried & _PASS else untried & -untried
                table[row, _UNTRIED] ^= move
                is_legal, after = _play(fight, state, move)
                if not is_legal:
                    continue
                if after[2] & target or (move == _PASS and state[3] & 2):
                    is_won = _is_attackers(fight, after, target)
                elif _has_no_room(fight, after, target):
                    is_won = True
                else:
                    child = _row_of(table, after)
                    is_won = table[child, _MARK] == _WON
                    if not is_won and table[child, _MARK] < sweep:
                        row, parent = child, row
                        continue
                    table[child, _MARK] |= 1
                if is_won == side:  # not what this side is looking for
                    continue
            row, is_surprise = _back_up(table, row, is_won)
            was_misled |= is_surprise
    return CAPTURED if table[root, _MARK] == _WON else SURVIVES, states


@inlined
def _back_up(table: Array, row: int, is_won: bool) -> tuple[int, bool]:
    """The nearest row that is still open, and whether one that was taken to survive is won."""
    is_surprise = False
    while True:
        if is_won:
            is_surprise |= table[row, _MARK] & 1 == 1
            table[row, _MARK] = _WON
        row = table[row, _PARENT]
        if row < 0 or is_won == table[row, _TURN] & 1:
            return row, is_surprise


@inlined
def _state_at(table: Array, row: int) -> State:
    return table[row, _ATTACKER], table[row, _DEFENDER], table[row, _SAFE], table[row, _TURN]


@inlined
def _row_of(table: Array, state: State) -> int:
    """Where it is, or where it is now put."""
    key = 0
    for part in state:
        key = ((key ^ key >> 29) + part) * 0x2545F4914F6CDD1D
    row = key >> 36 & len(table) - 1
    while table[row, _MARK] and state != _state_at(table, row):
        row = row + 1 & len(table) - 1
    for column in range(len(state)):
        table[row, column] = state[column]
    return row


@inlined
def _play(fight: Fight, state: State, move: int) -> tuple[bool, State]:
    side = state[3] & 1
    if move == _PASS:
        return True, (state[0], state[1], state[2], 3 - side)
    own, other, safe, node = state[side] | move, state[1 - side], state[2], _node(move)
    board, taken = (1 << len(fight.around)) - 1, 0
    if fight.after[node] & ~(own | other):
        return False, state
    threatened, empty = fight.around[node] & other & ~safe, board & ~(own | other)
    while threatened:
        chain, beside = _flood(fight, threatened & -threatened, other)
        threatened &= ~chain
        if not beside & empty:
            other, taken = other & ~chain, taken | chain
            if _count(fight, chain) >= SURE_EYES:
                own, safe = own | chain, safe | chain
    chain, beside = _flood(fight, move, own)
    liberties = beside & ~(own | other)
    if chain & (safe | fight.beside_wall[side]):
        safe |= chain
    elif not liberties:
        return False, state
    else:
        own, other, safe = _with_eyes(fight, own, other, safe, side)
    is_ko = chain == move and liberties == taken and taken & taken - 1 == 0 and not safe & move
    turn = 1 - side + 4 * taken * is_ko
    return True, (other, own, safe, turn) if side else (own, other, safe, turn)


@inlined
def _with_eyes(fight: Fight, own: int, other: int, safe: int, side: int) -> tuple[int, int, int]:
    """With the chains that Benson's algorithm proves safe, and with their eyes filled."""
    chains, inside = own, ((1 << len(fight.around)) - 1) & ~own
    empty = inside & ~other
    inside &= ~_flood(fight, (fight.beside_wall[1 - side] | safe) & inside, inside)[0]
    while inside & inside - 1:
        left, weak, eyes = chains & ~safe, 0, 0
        while left:
            chain, beside = _flood(fight, left & -left, own)
            left, count, rest = left & ~chain, 0, beside & inside
            while rest:
                region = _flood(fight, rest & -rest, inside)[0]
                rest &= ~region
                if not region & empty & ~beside:
                    count, eyes = count + 1, eyes | region
            if count < 2:
                weak, chains = weak | beside, chains & ~chain
        if not weak:
            return own | eyes, other & ~eyes, safe | chains | eyes
        inside &= ~_flood(fight, weak & inside, inside)[0]
    return own, other, safe


@inlined
def _has_no_room(fight: Fight, state: State, target: int) -> bool:
    """Two eyes, or a seki, need two points that no safe attacker touches."""
    safe = state[0] & state[2]
    region = _flood(fight, target, ~safe)[0]
    if region & (state[2] | fight.beside_wall[1]):
        return False
    room = region & ~(state[1] | fight.beside_wall[0] | _flood(fight, safe, 0)[1])
    return _count(fight, room) < 2


@inlined
def _is_attackers(fight: Fight, state: State, target: int) -> bool:
    region, _ = _flood(fight, target, ~state[0])
    return bool(target & state[0] or not (region & (state[1] | fight.beside_wall[1])))


@inlined
def _flood(fight: Fight, start: int, within: int) -> tuple[int, int]:
    """The part of `within` that is connected to `start`, and its neighbours."""
    found, beside, new = 0, 0, start
    while new:
        found |= new & -new
        beside |= fight.around[_node(new)]
        new = (start | beside & within) & ~found
    return found, beside


@inlined
def _count(fight: Fight, nodes: int) -> int:
    total = 0
    while nodes:
        total, nodes = total + fight.stones[_node(nodes)], nodes & nodes - 1
    return total


@inlined
def _node(nodes: int) -> int:
    return int(_LOWEST_BIT[(nodes & -nodes) % 67])
