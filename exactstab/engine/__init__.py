"""Tables of law ids and the sweeps over them: one package a learner form, behind the interface in `form`."""
