"""Draws the figure of papers.md into the file that it is given."""

import sys

import matplotlib.pyplot as plt
import numpy as np

import exactstab as es

curves = {"margin-quantiles": "margin, d = $2^{2500}$", "liu-lu-quantiles": "Liu and Lu"}
result = es.check("high_probability", only=list(curves), wide=True)

figure, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
for (claim, label), style in zip(curves.items(), ["o-", "s-"], strict=True):
    rows = result[claim].table
    axes.plot([float(r.values["log(1/delta)"]) for r in rows], [float(r.case["t"]) for r in rows], style, label=label)
x = np.linspace(0, 62, 200)
axes.plot(x, np.sqrt(x / 20_000), "--", color="gray", label="sampling term")
axes.set(xlabel="log(1/δ), where δ = P(G ≥ t)", ylabel="gap t", xlim=(0, 62), ylim=(0, 0.25))
axes.legend(title="n = 10,000, \N{GREEK SMALL LETTER GAMMA} ≤ 1/50", frameon=False)
figure.savefig(sys.argv[1], dpi=110)
