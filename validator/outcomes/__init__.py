"""The kinds of outcome: how each is decoded, summed by group, measured and worded."""
