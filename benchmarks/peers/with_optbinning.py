"""OptBinning's nearest job: curves, a scorecard refit and its monitoring tables. Arguments: the book, the output."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from optbinning import BinningProcess, Scorecard, scorecard
from sklearn.linear_model import LogisticRegression

book, out = Path(sys.argv[1]), Path(sys.argv[2])
out.mkdir(exist_ok=True)
samples = {name: pd.read_csv(book / f"{name}.csv") for name in ("dev", "oot")}
for name, frame in samples.items():
    for curve in ("auc_roc", "cap", "ks"):
        getattr(scorecard, f"plot_{curve}")(frame.default, frame.pd, savefig=True, fname=f"{out}/{name}-{curve}.png")
        plt.close()

(x_dev, y_dev), (x_oot, y_oot) = ((frame.filter(regex=r"^x\d"), frame.default) for frame in samples.values())
points = {"pdo": 20, "odds": 50, "scorecard_points": 600}
card = Scorecard(BinningProcess(list(x_dev)), LogisticRegression(), "pdo_odds", points).fit(x_dev, y_dev)
monitoring = scorecard.ScorecardMonitoring(card, psi_method="cart", psi_n_bins=10).fit(x_oot, y_oot, x_dev, y_dev)
monitoring.psi_plot(savefig=f"{out}/psi.png")
with (out / "tables.html").open("w") as page:
    card.table(style="detailed").to_html(page)
    card.binning_process_.summary().to_html(page)
    monitoring.psi_table().to_html(page)
    monitoring.psi_variable_table(style="summary").to_html(page)
    monitoring.tests_table().to_html(page)
