"""Muon (https://kellerjordan.github.io/posts/muon/): momentum whose update to each weight matrix
is made orthogonal. torch's own takes matrices only, and Lightning wants one optimiser."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor

_SMALLEST_SIDE = 16  # narrower matrices, biases and gains are left to AdamW
_MOMENTUM = 0.95
_ADAM_STEP_SIZE = 0.2  # the RMS of a typical AdamW update, so that one learning rate serves both
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


def orthogonalised(matrix: Tensor) -> Tensor:
    """Roughly U V' of the matrix's U S V', by iterating X <- (a + b XX' + c (XX')^2) X."""
    a, b, c = _NEWTON_SCHULZ
    is_tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.T if is_tall else x


class Muon(torch.optim.AdamW):
    def __init__(
        self, parameters: Iterable[Tensor], rate: float, weight_decay: float, has_bf16: bool = False
    ) -> None:
        super().__init__(parameters, rate, weight_decay=weight_decay, foreach=True)
        self._iterate_in = torch.bfloat16 if has_bf16 else torch.float32

    def step(self, closure: Callable[[], float] | None = None) -> float | None:  # type: ignore[override]
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"]:
                    is_wide = weight.ndim == 2 and min(weight.shape) >= _SMALLEST_SIDE
                    if is_wide and weight.grad is not None:
                        self._update(weight, weight.grad, group["lr"], group["weight_decay"])
                        weight.grad = None  # so that AdamW passes over it
        super().step()
        return loss

    def _update(self, weight: Tensor, gradient: Tensor, rate: float, decay: float) -> None:
        state = self.state[weight]
        if not state:  # AdamW looks for a step when it loads the state
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        nesterov = gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
        size = _ADAM_STEP_SIZE * max(weight.shape) ** 0.5
        update = orthogonalised(nesterov.to(self._iterate_in))
        weight.mul_(1 - rate * decay).sub_(update, alpha=rate * size)
