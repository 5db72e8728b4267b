"""Go written as plainly as possible, sharing no idea with the kernels, to check them against."""


class PlainGo:
    def __init__(self, size, ko):
        self.size, self.ko = size, ko
        self.boards = [(0,) * size**2]  # after each move

    def after(self, point):
        """The board after a move, or None if it is illegal."""
        board, colour = list(self.boards[-1]), 1 if len(self.boards) % 2 else -1
        if point == self.size**2:
            return tuple(board)
        if board[point]:
            return None
        board[point] = colour
        for neighbour in self.around(point):
            group, reached = self.group(board, neighbour)
            if board[neighbour] == -colour and 0 not in reached:
                for stone in group:
                    board[stone] = 0
        banned = {
            "positional": self.boards,
            "situational": self.boards[-2::-2],
            "simple": self.boards[-2:-1],
        }[self.ko]
        alive = 0 in self.group(board, point)[1]
        return tuple(board) if alive and tuple(board) not in banned else None

    def area_lead(self):
        board = self.boards[-1]
        return sum(stone or sum(self.group(board, at)[1]) for at, stone in enumerate(board))

    def group(self, board, start):
        group, reached = [start], set()
        for point in group:
            for neighbour in self.around(point):
                if board[neighbour] != board[start]:
                    reached.add(board[neighbour])
                elif neighbour not in group:
                    group.append(neighbour)
        return group, reached

    def around(self, point):
        row, column = divmod(point, self.size)
        nearby = (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)
        return [r * self.size + c for r, c in nearby if 0 <= r < self.size and 0 <= c < self.size]
