"""`worst`: the worst learner there is under a stability constraint, with a certificate."""
