"""Adam through torch's function. Its class gives the same digits, but imports torch's compiler and is slower."""

from collections.abc import Callable, Iterable

import torch
from torch.optim.adam import adam


def adam_steps(parameters: Iterable[torch.Tensor], learning_rate: float) -> Callable[[torch.Tensor], None]:
    """A function that takes one step down a loss, which must depend on every parameter."""
    own = list(parameters)
    means, squares = ([torch.zeros_like(parameter) for parameter in own] for _ in range(2))
    counts = [torch.zeros((), device=parameter.device) for parameter in own]

    def descend(loss: torch.Tensor) -> None:
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, own)]
        with torch.no_grad():
            adam(
                own, gradients, means, squares, [], counts, fused=True, lr=learning_rate,
                beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
            )  # fmt: skip

    return descend
