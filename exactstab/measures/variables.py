"""The random variables beside the gap. The place i is uniform, and z is a fresh draw from P."""

from __future__ import annotations

from exactstab.engine.form import Needs
from exactstab.engine.shortcuts import as_enumerated
from exactstab.engine.variables import admit_redraws, change_law, change_loo_law, gap_loo_law
from exactstab.measures.record import Measured, Slower, Variable
from exactstab.model.neighbors import REMOVE
from exactstab.model.witnesses import Finding

_LAW = Needs.LOSS | Needs.P | Needs.MASSES


class VariableMeasures(Measured):
    Change: Variable = Variable(
        "l(S,z) - l(S',z), where S' has a uniform place redrawn from P, and z is fresh",
        lambda job: Finding(change_law(as_enumerated(job.form))),
        _LAW | Needs.EVERY_DATASET,
        slower=Slower(2, 10),
        own_limit=lambda form: admit_redraws(as_enumerated(form)),
        numbers=("gamma",),
    )
    """The law of the change of the loss at a fresh point, when one point is redrawn. It is symmetric about 0, and at
    most the replace-one `gamma` in size."""
    Change_loo: Variable = Variable(
        "l(S,z) - l(S\\i,z), for a uniform i and a fresh z",
        lambda job: Finding(change_loo_law(as_enumerated(job.form))),
        _LAW | Needs.EVERY_DATASET,
        neighbors=REMOVE,
        slower=Slower(2, 10),
        numbers=("gamma_loo", "hypothesis_stability"),
    )
    """The law of the change of the loss at a fresh point, when one point is removed. It is at most `gamma_loo` in size,
    and its mean size is the mean over i of what `hypothesis_stability` maximizes."""
    Risk: Variable = Variable(
        "population risk of the drawn hypothesis",
        lambda job: Finding(job.form.risk_law()),
        _LAW | Needs.RISK_LAW,
        slower=Slower(1, 2),
        numbers=("risk",),
    )
    """The law of the population risk of the hypothesis that was drawn."""
    G_loo: Variable = Variable(
        "R(S) minus the leave-one-out error, the mean over i of l(S\\i,z_i)",
        lambda job: Finding(gap_loo_law(as_enumerated(job.form))),
        _LAW | Needs.EVERY_DATASET,
        neighbors=REMOVE,
        slower=Slower(1, 3),
    )
    """The law of the population risk less the leave-one-out error, both averaged over the learner's randomness.
    Its mean is that of `Change_loo`: the risk on n points less that on n - 1."""
