"""One game of an SGF file: what its properties mean, and the positions that it passes through."""

import contextlib
import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sgfmill import sgf_grammar

from ..game import IllegalMove
from ..support.checks import whole_number
from .game import Go
from .sgf_text import MAX_NODES, Node, as_text
from .state import GoState, Move, Setup, give_turn

APPLICATION = "Jigo"
COLOURS, TERRITORIES = ("B", "W"), ("TB", "TW")
# SGF's game-info properties, but for the komi.
GAME_INFO = (
    *("PB", "PW", "BR", "WR", "BT", "WT", "RE", "DT", "HA", "RU", "TM", "OT"),
    *("EV", "RO", "PC", "GN", "GC", "ON", "SO", "AN", "US", "CP"),
)
_SETTINGS = {*GAME_INFO, "GM", "SZ", "KM", "KO", "AP"}
_EDITS = {"AB", "AW", "AE", "PL"}
_ALLOWS_SUICIDE = re.compile(r"\b(nz|new ?zealand|goe|ing|tromp)", re.IGNORECASE)
_WINNERS = (
    re.compile(r"(b|black) ?(\+|wins|won|$)|[黑黒].*[胜勝]|흑.*승"),
    re.compile(r"(w|white) ?(\+|wins|won|$)|白.*[胜勝]|백.*승"),
)
_DRAW = re.compile(r"(0|draw|jigo|和棋|持碁)$")


@dataclass(frozen=True)
class Record:
    """The main line of one game. Unlike a state's, its moves need not alternate.

    Pairs are Black's and then White's, and what the record does not say is "".

    Attributes:
        size: The board's side.
        komi: In points.
        info: The game-info properties, such as "EV", by their SGF names.
        warnings: What had to be mended to read it.

    Examples:
        >>> _ = Path("game.sgf").write_text("(;SZ[9]PB[Ann]BR[3k]PW[Bo];B[ee])")
        >>> (record,) = read_records("game.sgf")
        >>> record.players, record.ranks, record.state().moves
        (('Ann', 'Bo'), ('3k', ''), [40])
    """

    size: int
    komi: float
    steps: tuple[Move | Setup, ...]
    info: Mapping[str, str] = field(default_factory=dict, hash=False)
    warnings: tuple[str, ...] = ()
    has_komi: bool = True
    territories: tuple[tuple[int, ...], ...] = ()  # Black's and White's, if the last node marks any

    @property
    def players(self) -> tuple[str, str]:
        return self.info.get("PB", ""), self.info.get("PW", "")

    @property
    def ranks(self) -> tuple[str, str]:
        return self.info.get("BR", ""), self.info.get("WR", "")

    @property
    def result(self) -> str:
        return self.info.get("RE", "")

    @property
    def value(self) -> float | None:
        """The recorded result for Black: 1, -1, or 0 for a draw. None if it names none."""
        result = self.result.lower()
        if _DRAW.match(result):
            return 0.0
        return next((1.0 - 2 * side for side in (0, 1) if _WINNERS[side].match(result)), None)

    @property
    def date(self) -> str:
        return self.info.get("DT", "")

    @property
    def handicap(self) -> int:
        """The number of stones. Servers write 1 for a game without komi, which is none."""
        text = self.info.get("HA", "")
        return int(text) if re.fullmatch(r"[2-9]|[1-9][0-9]{1,2}", text) else 0

    @property
    def rules(self) -> str:
        return self.info.get("RU", "")

    @property
    def move_count(self) -> int:
        return sum(isinstance(step, Move) for step in self.steps)

    def dead_in(self, end: GoState) -> list[int] | None:
        """The stones that stand in the other side's marked territory. None without marks."""
        if not self.territories:
            return None
        board, sides = end.board.ravel(), zip(self.territories, (-1, 1), strict=True)
        return sorted(at for points, victim in sides for at in points if board[at] == victim)

    def state(self, move: int | None = None) -> GoState:
        """The position after `move` moves, or at the end, under the strictest ko rule it obeys."""
        count = self.move_count
        move = count if move is None else whole_number("the move number", move, 0, count)
        game = Go(self.size, self.komi, max_moves="auto" if count <= 4 * self.size**2 else None)
        try:
            return self.replay(game, move)
        except IllegalMove:
            return self.replay(replace(game, ko="simple"), move)

    def replay(self, game: Go, move_count: int) -> GoState:
        state = game.new_state()
        played = 0
        for step in self.steps:
            try:
                if isinstance(step, Setup):
                    state.set_up(*step)
                    continue
                if played < move_count or state.outcome is None:
                    give_turn(state, step.player)
                if played == move_count:
                    break
                played += 1
                state.play(step.action)
            except IllegalMove as error:
                reason = error.reason
                if "suicide" in reason and _ALLOWS_SUICIDE.search(self.rules):
                    reason += (
                        f", which the rules {reprlib.repr(self.rules)} allow but Jigo does not"
                    )
                raise IllegalMove(reason, f"move {played} ({error.move})") from None
            except ValueError as error:
                raise ValueError(f"after move {played}: {error}") from None
        return state


def read_game(nodes: list[Node], warnings: tuple[str, ...]) -> Record:
    found: Node = {}
    for node in reversed(nodes):  # so that the first of each counts
        if not _SETTINGS.isdisjoint(node):
            found |= node
    settings = {name: as_text(found[name][0]) for name in _SETTINGS & found.keys()}
    if settings.get("GM", "") not in ("", "1"):
        raise ValueError(f"it records another game than Go (GM is {reprlib.repr(settings['GM'])})")
    size = _read_size(settings.get("SZ") or "19")
    programs = [as_text(name) for name in found.get("AP", [])]  # Fox names itself second
    is_ours = bool(programs) and programs[0].startswith(APPLICATION)
    # Some servers write the komi as KO, which in SGF has no value.
    text = settings.get("KM") or (settings.get("KO") if "KO" in nodes[0] else "")
    komi = _read_komi(text or "0")
    if not is_ours:
        komi = _in_points(komi, "foxwq" in programs, settings.get("RU", ""))
    if "GC" in found:  # the only one that may have several lines
        settings["GC"] = sgf_grammar.text_value(found["GC"][0]).decode(errors="replace").strip()
    info = {name: settings[name] for name in GAME_INFO if settings.get(name)}
    record = Record(size, komi, _read_steps(nodes, size, is_ours), info, warnings, bool(text))
    turns = [step.player if isinstance(step, Move) else None for step in record.steps[:2]]
    if record.handicap and turns in ([1], [1, 0], [0, 1]):
        missing = f"its handicap is {record.handicap}, but it places no such stones"
        record = replace(record, warnings=(*warnings, missing))
    if not nodes[-1].keys().isdisjoint(TERRITORIES):
        with contextlib.suppress(ValueError):  # they are only marks
            marks = (_read_points(nodes[-1].get(name, []), size) for name in TERRITORIES)
            record = replace(record, territories=tuple(marks))
    return record


def _read_steps(nodes: list[Node], size: int, is_ours: bool) -> tuple[Move | Setup, ...]:
    steps: list[Move | Setup] = []
    actions: dict[bytes, int] = {}
    to_play = moves = 0
    for node in nodes:
        try:
            turn = None
            if not _EDITS.isdisjoint(node):
                black, white, empty = (
                    _read_points(node.get(name, []), size) for name in ("AB", "AW", "AE")
                )
                if "PL" in node:
                    turn = int(as_text(node["PL"][0]).upper() in ("W", "2"))
                if black or white or empty:
                    is_handicap = len(black) > 1 and not white and not steps
                    to_play = turn if turn is not None else 1 if is_handicap else to_play
                    steps.append(Setup(black, white, empty, to_play))
                    turn = None
            if "B" in node and "W" in node and len(node["B"]) + len(node["W"]) > 2:
                raise ValueError("a node holds several moves of both colours")
            for name, values in node.items():
                if name in COLOURS:
                    if moves + len(values) > MAX_NODES:
                        raise ValueError(f"the game is over the limit of {MAX_NODES:,} moves")
                    player = COLOURS.index(name)
                    for value in values:
                        if value not in actions:
                            actions[value] = _read_move(as_text(value), size)
                        steps.append(Move(player, actions[value]))
                        to_play, moves = 1 - player, moves + 1
            # Editors note the turn in passing. Only ours mean by it that a ko is lifted.
            if turn is not None and (turn != to_play or is_ours):
                steps.append(Setup((), (), (), to_play := turn))
        except ValueError as error:
            raise ValueError(f"move {moves + 1}: {error}") from None
    return tuple(steps)


def _read_size(text: str) -> int:
    columns, _, rows = text.partition(":")
    if columns not in map(str, range(2, 20)) or rows not in ("", columns):
        raise ValueError(f"the board size is {reprlib.repr(text)}, not a square from 2 to 19")
    return int(columns)


def _read_komi(text: str) -> float:
    try:
        return Go(komi=float(text.replace(",", "."))).komi
    except ValueError:
        raise ValueError(f"the komi is {reprlib.repr(text)}, which is not a number") from None


def _in_points(komi: float, is_from_fox: bool, rules: str) -> float:
    """Fox writes hundredths, and Chinese records may count in stones, which are two points each."""
    # Fox's name is lost when an editor saves the file, so a komi that no one gives counts too.
    is_absurd = komi > 361 or (komi > 250 and komi % 50 == 25)
    is_hundredths = komi % 25 == 0 and (is_from_fox or is_absurd)
    komi = komi / 100 if is_hundredths else komi
    is_quarter = komi % 0.5 == 0.25
    in_stones = 2.5 < komi < 4 and (is_quarter or (is_hundredths and rules.lower() == "chinese"))
    return 2 * komi if in_stones or (is_hundredths and is_quarter) else komi


def _read_move(text: str, size: int) -> int:
    return size * size if text.lower() in ("", "tt", "pass") else _read_point(text, size)


def _read_point(text: str, size: int) -> int:
    places = [ord(letter) - ord("a") for letter in text[:3].lower()]
    if len(places) != 2 or not all(0 <= place < size for place in places):
        raise ValueError(f"{reprlib.repr(text)} is not a point on a {size}x{size} board")
    return places[1] * size + places[0]


def _read_points(values: list[bytes], size: int) -> tuple[int, ...]:
    """Each value is a point, or two corners of a rectangle."""
    points: set[int] = set()
    for value in filter(None, map(as_text, dict.fromkeys(values))):
        corners = [divmod(_read_point(part, size), size) for part in value.split(":", 1)]
        rows, columns = (range(min(ends), max(ends) + 1) for ends in zip(*corners, strict=True))
        points.update(row * size + column for row in rows for column in columns)
    return tuple(sorted(points))
