"""The stationary distribution of a Markov chain, reducible or not."""

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.vector import TINY, dot, fill, normalise


@inline
def stationary(rates: Floats, awake: Floats, out: Floats) -> None:
    """Write a distribution p over the states awake that balances the flows: pᵢ Σⱼ rateᵢⱼ = Σⱼ pⱼ rateⱼᵢ.

    `rates` is overwritten. Its diagonal is ignored, so it may be a stochastic matrix; a sleeper's row and column must
    be zero. Every closed class gets some weight. States are removed one by one and their flows rerouted, which never
    subtracts, so the smallest probabilities keep their digits.

    Grassmann, Taksar and Heyman (1985), "Regenerative analysis and steady state distributions for Markov chains".
    """
    n, width = out.size, 0
    for k in range(n - 1, -1, -1):
        line, outflow = rates[k], 0.0
        line[k] = 0
        for j in range(max(k, width)):
            outflow += line[j]
        if outflow > TINY:
            _remove(rates, k, max(k, width), outflow)
        else:  # the last state of a closed class is kept, so that flows can end in it
            width = max(width, k + 1)
            fill(line, 0.0)
    fill(out, 0.0)
    for k in range(n):
        inflow, outflow = dot(out[:k], rates[k]), rates[k, k]
        if not outflow:
            out[k] = awake[k]
        elif inflow <= outflow:
            out[k] = inflow / outflow
        else:  # scale the others down, as this one could overflow
            for i in range(k):
                out[i] *= outflow / inflow
            out[k] = 1
    normalise(out, awake)


@inline
def _remove(rates: Floats, k: int, width: int, outflow: float) -> None:
    """Pass on whatever flows into state k. Its row then holds those inflows, and its diagonal the outflow."""
    line = rates[k]
    for j in range(width):
        line[j] /= outflow
    for i in range(k):
        other, inflow = rates[i], rates[i, k]
        if inflow:
            for j in range(width):
                other[j] += inflow * line[j]
    for i in range(k):
        line[i], rates[i, k] = rates[i, k], 0
    line[k] = outflow
