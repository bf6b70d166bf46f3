# Three lines are a whole config. `validator demo` writes this synthetic data set.
dataset: ../demo/loans.csv
target: default
score: pd
