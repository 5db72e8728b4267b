import json
import pickle
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import sgf, sgf_moves

from helpers import arena, go_diagram, go_position, rarely_passing_move, vertex
from jigo.agents.outside.gtp_engine import Engine
from jigo.envs import Go, load_sgf, save_sgf
from jigo.envs.go.notation import parse_move
from jigo.envs.go.sgf import MAX_BYTES, parse_records, read_record, to_sgf


def load(content, **options):
    Path("game.sgf").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_sgf("game.sgf", **options)


def random_game(size, seed):
    state, rng = Go(size, 6.5).new_state(), random.Random(seed)
    while state.outcome is None:
        state.play(rarely_passing_move(state, rng))
    return state


@pytest.mark.parametrize("size", [2, 5, 9, 19])
def test_a_saved_game_opens_here_in_sgfmill_and_in_gnu_go(size, gnugo_path):
    state = random_game(size, size)
    save_sgf("game.sgf", state)
    loaded = load_sgf("game.sgf")
    assert (loaded.game, loaded.moves, loaded.outcome) == (state.game, state.moves, state.outcome)
    _, plays = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(Path("game.sgf").read_bytes()))
    assert len(plays) == len(state.moves)
    engine = Engine([gnugo_path, "--mode", "gtp"], 60)
    engine.ask("loadsgf game.sgf")
    black = {parse_move(name, size) for name in engine.ask("list_stones black").split()}
    assert black == set((state.board.ravel() == 1).nonzero()[0])


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Z"]), min_size=1))
def test_names_stay_text(name):
    name += "];B[aa]\\"
    (record,) = parse_records(to_sgf(go_position("C3"), name, "]").encode(), "text")
    assert (record.players, record.move_count) == ((name, "]"), 1)


def test_setup_survives_saving_copying_and_pickling():
    state = go_diagram("X.O ... .X.", to_play=1, komi=375)
    state.play(4)
    state.set_up(white=[3], empty=[0], to_play=1)
    state.play(0)
    for twin in (load(to_sgf(state)), state.copy(), pickle.loads(pickle.dumps(state))):
        assert (str(twin), twin.moves, twin.to_play) == (str(state), [4, 0], 0)
        assert twin.game == state.game


@pytest.mark.parametrize(
    "setup", [{"black": [0], "white": [1, 3]}, {"black": [9]}, {"black": [1], "white": [1]}]
)
def test_a_bad_setup_changes_nothing(setup):
    state = go_position("B2", size=3)
    with pytest.raises(ValueError, match=r"liberty|point"):
        state.set_up(**setup)
    assert (abs(state.board).sum(), state.to_play, state.legal_mask().sum()) == (1, 1, 9)


@pytest.mark.parametrize(
    ("encoding", "declared", "name"),
    [
        ("utf-8-sig", "UTF-8", "古力"),
        ("utf-16", "UTF-8", "古力"),
        ("utf-16-le", "", "古力"),
        ("utf-16-be", "", "古力"),
        ("utf-8", "GB2312", "古力"),
        ("gb2312", "GB2312", "古力"),
        ("shift_jis", "Shift_JIS", "表"),  # its second byte is a backslash
        ("shift_jis", "", "表"),
        ("gbk", "UTF-8", "乚"),  # its second byte is a bracket
        ("latin-1", "rot13", "José"),
    ],
)
def test_encodings(encoding, declared, name):
    state = load(f"(;CA[{declared}]PB[{name}]SZ[5]C[{name}]KM[2]\r\n;B[aa])".encode(encoding))
    assert (state.game, state.moves) == (Go(5, 2), [0])
    if declared not in ("", "UTF-8") or encoding.startswith("utf"):
        assert read_record(Path("game.sgf")).players[0] == name


@pytest.mark.parametrize(
    ("text", "komi"),
    [
        ("KM[750]", 7.5),
        ("KM[375]", 7.5),
        ("KM[650]", 6.5),
        ("KM[325]", 6.5),
        ("KM[5,5]", 5.5),
        ("", 0),
    ],
)
def test_komi(text, komi):
    assert load(f"(;{text})").game == Go(19, komi)


@pytest.mark.parametrize(
    ("text", "board", "moves", "to_play"),
    [
        ("(;SZ[3]HA[2];AB[aa][cc])", "X.. ... ..X", [], 1),
        ("(;SZ[3]AB[aa:bb]AW[cc]PL[W];W[ca])", "XXO XX. ..O", [2], 0),
        ("Mail: (;SiZe[3];Black[aa];White[tt];B[])junk", "X.. ... ...", [0, 9, 9], 1),
        ("(;SZ[3](;B[aa](;W[bb])(;W[cc]))(;B[cc]))(;SZ[9])", "X.. .O. ...", [0, 4], 0),
        ("(;SZ[3];W[aa];W[bb];B[];W[];B[cc];AE[aa])", "... .O. ..X", [0, 4, 9, 9, 8], 1),
    ],
)
def test_records_as_people_write_them(text, board, moves, to_play):
    state = load(text)
    assert (str(state), state.moves, state.to_play) == (str(go_diagram(board)), moves, to_play)


def test_a_move_and_a_game_can_be_chosen():
    state = load("(;SZ[9])(;SZ[3];B[aa];B[bb];W[cc])", game=2, move=1)
    assert (state.moves, state.to_play) == ([0], 0)


def test_a_record_that_repeats_a_position_gets_simple_ko():
    moves = ";B[aa];W[bb];B[ba];W[ab];B[aa];W[ba];B[aa]"
    assert load(f"(;SZ[2]{moves})").game.ko == "simple"


def test_deep_nesting_needs_no_recursion():
    assert load("(;SZ[9]" + "(;C[x]" * 15_000 + ";B[ee]" + ")" * 15_001).moves == [40]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no SGF record"),
        ("(;SZ[9];B[ee];W[ee])", r"move 2 \(E5\) is illegal: the point is occupied"),
        ("(;SZ[9];B[ee];W[zz])", "move 2: 'zz' is not a point"),
        ("(;SZ[9];B[ee];W[dd];B[c", "after move 3"),
        ("(;SZ[9:13])", "board size"),
        ("(;SZ[25])", "board size"),
        ("(;GM[3])", "another game"),
        ("(;KM[nan])", "komi"),
        ("(;SZ[2]AB[aa:bb])", "without a liberty"),
        ("(" + ";" * 20_001 + ")", "limit of 20,000 nodes"),
        (" " * (MAX_BYTES + 1), "limit of 4 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_broken_records_name_the_file_and_the_fault(text, message):
    with pytest.raises(ValueError, match=f"game.sgf.*{message}"):
        load(text)


@given(
    st.lists(st.sampled_from([*"();[]\\", "B", "W", "AB", "AE", "PL", "SZ", "[ab]", "[3]", "[]"]))
)
def test_any_soup_of_tokens_loads_or_is_refused(tokens):
    try:
        states = [record.state() for record in parse_records(f"(;{''.join(tokens)})".encode(), "x")]
    except ValueError as error:
        assert str(error)  # noqa: PT017
    else:
        assert states


def test_the_analyse_command():
    state = go_position("B1 C1 B2 C2 B3 C3 B4 C4 D1 E2 D2 E3 C5 E4 D3 D5 pass pass", komi=0.5)
    save_sgf("game.sgf", state, "\x1b[31m[red]")
    shown = arena("analyse", "game.sgf", "--move", 16, "--agent", "mcts:sims=3000").stdout
    assert "\\x1b[31m[red] (X)" in shown
    assert " 4 . X O . O" in shown
    assert "Black to play. Value +" in shown
    assert shown.splitlines()[-3].startswith("D4")
    answer = json.loads(arena("analyse", "game.sgf", "--move", 16, "--json").stdout)["analysis"]
    assert answer["action"] == vertex("D4", 5)
    refused = arena("analyse", "game.sgf", "--move", 99)
    assert refused.returncode == 2
    assert "game.sgf: the move number must be a whole number from 0 to 18" in refused.stderr
