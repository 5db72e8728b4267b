import json
import pickle
import random
import re
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import sgf, sgf_moves

from helpers import arena, go_diagram, go_position, rarely_passing_move, vertex
from jigo.agents.outside.gtp_engine import Engine
from jigo.envs import Go, load_sgf, save_sgf
from jigo.envs.go.notation import parse_move
from jigo.envs.go.sgf import read_record, read_records, to_sgf
from jigo.envs.go.sgf_text import MAX_BYTES


def load(content, **options):
    Path("game.sgf").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_sgf("game.sgf", **options)


def records_of(content):
    Path("game.sgf").write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_records("game.sgf"))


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
    (record,) = records_of(to_sgf(go_position("C3"), name, "]"))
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
        ("gbk", "GB2312", "李昌鎬"),  # which only GBK has
        ("koi8-r", "KOI8-R", "Илья"),
        ("utf-32", "", "古力"),
    ],
)
def test_encodings(encoding, declared, name):
    state = load(f"(;CA[{declared}]PB[{name}]SZ[5]C[{name}]KM[2]\r\n;B[aa])".encode(encoding))
    assert (state.game, state.moves) == (Go(5, 2), [0])
    assert read_record(Path("game.sgf")).players[0] == name


@pytest.mark.parametrize(
    ("encoding", "black", "white", "event"),
    [
        ("gbk", "古力", "常昊", "中国围棋名人战"),
        ("euc_kr", "이세돌", "이창호", "삼성화재배 결승"),
        ("big5", "許家元", "周俊勳", "名人賽"),
    ],
)
def test_names_in_an_undeclared_encoding(encoding, black, white, event):
    text = f"(;SZ[9]PB[{black}]PW[{white}]EV[{event}];B[cc];W[gg])"
    (record,) = records_of(text.encode(encoding))
    assert (*record.players, record.info["EV"]) == (black, white, event)


@pytest.mark.parametrize("read_as", ["latin_1", "cp932", "gb18030", "big5", "cp949", "", "UTF-8"])
@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("shift_jis", "表"),  # its second byte is a backslash
        ("gbk", "乚"),  # its second byte is a bracket
        ("gbk", "乚 :-)"),
        ("latin-1", "José"),  # in GBK its last letter would swallow the bracket
        ("latin-1", "é\\] :-)"),
    ],
)
def test_a_wrong_encoding_changes_no_move_and_no_result(encoding, name, read_as):
    parts = ["SZ[5]", "KM[2]", "RE[W+R]", ";B[aa]", ";W[bb]", "(;B[cc]", ")(;B[dd]", "))(;SZ[3]"]
    expected, refusals = records_of(f"(;{''.join(parts)})"), []
    for place in range(len(parts) + 1):
        text = "".join([f"(;CA[{read_as}]", *parts[:place], f"C[{name}]", *parts[place:], ")"])
        try:
            assert records_of(text.encode(encoding)) == expected
        except ValueError as error:
            refusals.append(str(error))
    assert [one for one in refusals if "save the file as UTF-8" not in one] == []
    if (encoding, read_as) in (("shift_jis", "cp932"), ("gbk", "gb18030"), ("latin-1", "latin_1")):
        assert refusals == []


@pytest.mark.parametrize(
    ("text", "komi"),
    [
        ("KM[750]", 7.5),
        ("KM[375]", 7.5),
        ("KM[650]", 6.5),
        ("KM[325]", 6.5),
        ("KM[550]", 5.5),
        ("KM[275]", 5.5),
        ("KM[3.75]", 7.5),
        ("AP[foxwq]KM[50]", 0.5),
        ("AP[GNU Go:3.8]KM[-50]AP[foxwq]", -0.5),
        ("AP[foxwq]KM[700]", 7),
        ("AP[foxwq]RU[Chinese]KM[350]", 7),
        ("AP[foxwq]RU[Japanese]KM[350]", 3.5),
        ("AP[foxwq]KM[6.5]", 6.5),
        ("KM[50]", 50),
        ("KM[6.75]", 6.75),
        ("KO[6.5]", 6.5),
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
        ("(SZ[3]PB[A];B[aa];W[bb](;B[cc];W[ca])(;B[ca]))", "X.O .O. ..X", [0, 4, 8, 2], 0),
        ("(\nSZ[3]PB[A];B[aa];W[bb])", "X.. .O. ...", [0, 4], 0),
        ("(;SZ[3]C[(;SZ[9\\]:-)];B[aa]PL[B])", "X.. ... ...", [0], 0),
        ("(;SZ[3];W[aa];W[bb];B[];W[];B[cc];AE[aa])", "... .O. ..X", [0, 4, 9, 9, 8], 1),
    ],
)
def test_records_as_people_write_them(text, board, moves, to_play):
    state = load(text)
    assert (str(state), state.moves, state.to_play) == (str(go_diagram(board)), moves, to_play)


@pytest.mark.parametrize(
    ("ending", "warning"),
    [("", "no closing parenthesis"), ("\n---\n)", "'---' at the end"), (";B", "closing|'B' at")],
)
def test_a_ragged_end_is_read_with_a_warning(ending, warning):
    with pytest.warns(UserWarning, match=f"game.sgf: .*({warning})"):
        assert load(f"(;SZ[3];B[aa];W[bb]{ending}").moves == [0, 4]


@pytest.mark.filterwarnings("ignore:.*no closing")
def test_an_unclosed_game_does_not_swallow_the_next():
    one, other = records_of(b"(;SZ[3];B[aa]\n(;PB[A]SZ[5];B[bb])")
    assert (one.move_count, len(one.warnings), other.size, other.warnings) == (1, 1, 5, ())


def test_a_note_of_the_turn_leaves_the_history_alone():
    noted, plain = (load(f"(;SZ[3];B[aa];W[bb]{note};B[cc])") for note in ("PL[B]", ""))
    assert (noted.observe(0) == plain.observe(0)).all()


def test_a_record_gives_its_game_info():
    text = "(;SZ[9]PB[A]PW[B]BR[3k]WR[1d]RE[W+Resign]DT[2020-01-02]HA[2]RU[Japanese]AB[cc][gg])"
    (record,) = records_of(text)
    assert not record.has_komi
    assert (record.players, record.ranks, record.date) == (("A", "B"), ("3k", "1d"), "2020-01-02")
    assert (record.result, record.handicap, record.rules) == ("W+Resign", 2, "Japanese")
    (again,) = records_of(to_sgf(record.state(), info={**record.info, "KM": ""}))
    assert again == record


@pytest.mark.parametrize(
    ("results", "value"),
    [
        ("B+R,b+3.5,B+,Black wins by 3,黑中盘胜", 1),
        ("W+T,W+Forfeit,White +2,白中押し勝ち", -1),
        ("0,Draw,Jigo", 0),
        (",?,Void,Both lost,Black resigned,0.5", None),
    ],
)
def test_results_as_people_write_them(results, value):
    text = "".join(f"(;RE[{result}])" for result in results.split(","))
    assert {record.value for record in records_of(text)} == {value}


def test_a_saved_game_names_its_handicap_and_our_version():
    state = Go(9).new_state()
    assert "HA[" not in to_sgf(state)
    state.set_up(black=[20, 60], to_play=1)
    root = sgf.Sgf_game.from_string(to_sgf(state)).get_root()
    assert (root.get("HA"), root.get("AP")[0]) == (2, "Jigo")
    assert re.fullmatch(r"\d+\.\d+.*", root.get("AP")[1])


def test_moves_out_of_turn_are_saved_as_they_were_read():
    moves = ";B[aa];B[bb];W[];B[];W[cc])"
    assert to_sgf(load(f"(;SZ[3]{moves}")).replace("\n", "").endswith(moves)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_collection_of_any_size_streams(encoding):
    game = f"(;SZ[9]PB[{{}}]PW[古力]C[{'x' * 999_999}];B[aa])\n"
    with Path("all.sgf").open("w", encoding=encoding) as file:
        file.writelines(game.format(number) for number in range(60))
    tracemalloc.start()
    try:
        last = read_record("all.sgf", 60)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert last.players == ("59", "古力")
    assert peak < 100e6  # as one string it would take 120 MB


def test_a_game_may_fill_the_limit_and_one_over_it_spoils_no_other():
    full, over = (f"(;SZ[9]C[{'x' * (MAX_BYTES - 11 + more)}])" for more in (0, 1))
    Path("all.sgf").write_text(f"{full}{over}(;SZ[5])")
    records = read_records("all.sgf")
    assert next(records).size == 9
    with pytest.raises(ValueError, match="game 2: the game is over the limit of 4 MB"):
        next(records)
    assert read_record("all.sgf", 3).size == 5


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
        ("(;SZ[9];B[ee]);W[dd])", r"a stray \)"),
        ("(;SZ[9];B[ee]C[Ann [3k]: hi :)];W[dd])", "an unescaped ]"),
        ("(;SZ[9](;B[ee](;W[dd]C[(see [a])];B[cc])))", "an unescaped ]"),
        ("(;SZ[9:13])", "board size"),
        ("(;SZ[25])", "board size"),
        ("(;GM[3])", "another game"),
        ("(;KM[nan])", "komi"),
        ("(;SZ[2]AB[aa:bb])", "without a liberty"),
        ("(" + ";" * 20_001 + ")", "limit of 20,000 nodes"),
        ("(;SZ[9]" + "(;" * 500_000 + ")" * 500_001, "limit of 20,000 nodes"),
        ("(;SZ[9];B" + "[]" * 50_000 + ")", "limit of 20,000 moves"),
        ("(;SZ[9];TB" + "[]" * 300_000 + ")", "limit of 250,000 values"),
        ("(;SZ[9];B[aa]W[bb]B[cc])", "several moves of both colours"),
        ("(;SZ[9];B[aa]---;W[bb])", "broken at or after move 1"),
        (
            "(;SZ[3]RU[NZ];B[ba];W[aa];B[bb];W[cc];B[ac];W[ab])",
            "suicide, .* rules 'NZ' allow",
        ),
        (" " * (MAX_BYTES + 1), "limit of 4 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_broken_records_name_the_file_and_the_fault(text, message):
    with pytest.raises(ValueError, match=f"game.sgf.*{message}"):
        load(text)


@pytest.mark.filterwarnings("ignore:game.sgf")
@given(
    st.lists(st.sampled_from([*"();[]\\", "B", "W", "AB", "AE", "PL", "SZ", "[ab]", "[3]", "[]"]))
)
def test_any_soup_of_tokens_loads_or_is_refused(tokens):
    try:
        states = [record.state() for record in records_of(f"(;{''.join(tokens)})")]
    except ValueError as error:
        assert str(error)  # noqa: PT017
    else:
        assert states


@pytest.mark.slow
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
