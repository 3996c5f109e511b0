"""Muon (Jordan and others, 2024): momentum whose steps are made orthogonal, for a network's weight matrices.

torch has it only from 2.9 on, and in bfloat16, which most processors emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 5
"""A Newton-Schulz iteration that takes each singular value to about 1."""
_ADAM_SIZE = 0.2
"""The root mean square of Adam's steps at a rate of 1. With it, the two share a rate and a decay."""
_NARROWEST = 64


def is_matrix(parameter: Tensor) -> bool:
    """Others are left to Adam."""
    return parameter.dim() == 2 and min(parameter.shape) >= _NARROWEST


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            mean = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix)).lerp_(matrix.grad, 1 - _MOMENTUM)
            step = orthogonal(matrix.grad.lerp(mean, _MOMENTUM)) * _ADAM_SIZE * max(matrix.shape) ** 0.5
            matrix -= group["lr"] * (step + group["weight_decay"] * matrix)


def orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix, (linear, cubic, quintic) = matrix / (matrix.norm() + 1e-7), _QUINTIC
    for _ in range(_ROUNDS):
        square = matrix @ matrix.T
        matrix = matrix.addmm(square.addmm(square, square, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
