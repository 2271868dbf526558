from collections import Counter

import exactstab as es
from exactstab.model.learners import law_of_branches


def analysis(name, n, distribution=None, **parameters):
    return es.analyze(es.load(name, n=n, parameters=parameters, distribution=distribution), n)


def output(name, sample, n=None, **parameters):
    """What an entry answers on one sample, with a law as a dict."""
    learner = es.load(name, n=n or len(sample) or 1, parameters=parameters).learner
    data = Counter(sample) if learner.form == "counts" else tuple(sample)
    answer = law_of_branches(lambda rng: learner(data, rng=rng)) if learner.random else learner(data)
    return dict(answer.items()) if isinstance(answer, es.Law) else answer
