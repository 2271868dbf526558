"""Report noisy max with Laplace noise drawn inside the learner: `epsilon` at n = 5."""


def run(bench):
    bench.at_most("seconds", bench.analyze("noisy_max", 5, "--measure", "epsilon").cpu, 10)
