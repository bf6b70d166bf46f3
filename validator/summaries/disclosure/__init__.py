"""The workings of the gate. Summaries meet it only as `gathering.passes`, `levels`, `cells` and `cuts`."""
