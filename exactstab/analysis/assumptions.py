"""What every result rests on, in the words that it states."""

from __future__ import annotations

SCOPE = (
    "Maxima range over the whole domain, points of probability zero included. "
    "l(S,z) is averaged over the learner's randomness, with no shared seed."
)
ASSUMPTION = "The learner and the loss depend on their arguments alone."
FLOAT_WARNING = "A float was met: any rounding inside the callbacks is part of what was measured."
MERGED_NOTE = (
    "Some hypotheses count as equal although code can tell them apart, as by key order, by type or by -0.0, and the "
    "measures of the law miss what that reveals. To tell them apart, give `identify`, as in Problem(identify=repr)."
)
