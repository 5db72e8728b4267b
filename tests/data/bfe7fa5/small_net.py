from torch import nn


class Net(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(11, width), nn.ReLU(), nn.Linear(width, 4))

    def forward(self, boards):
        outputs = self.body(boards)
        return outputs[:, 0].tanh(), outputs[:, 1:]
