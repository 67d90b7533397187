"""Adam through torch's function. Its class gives the same digits, but imports torch's compiler and is slower."""

from collections.abc import Callable, Iterable

import torch
from torch.optim.adam import adam


def adam_steps(parameters: Iterable[torch.Tensor], learning_rate: float) -> Callable[[torch.Tensor], None]:
    """A function that takes one step down a loss, which must depend on every parameter."""
    weights = list(parameters)
    means = [torch.zeros_like(weight) for weight in weights]
    squares = [torch.zeros_like(weight) for weight in weights]
    step_counts = [torch.zeros((), device=weight.device) for weight in weights]

    def descend(loss: torch.Tensor) -> None:
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, weights)]
        with torch.no_grad():
            adam(
                params=weights,
                grads=gradients,
                exp_avgs=means,
                exp_avg_sqs=squares,
                max_exp_avg_sqs=[],
                state_steps=step_counts,
                fused=True,
                lr=learning_rate,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                weight_decay=0,
                amsgrad=False,
                maximize=False,
            )

    return descend
