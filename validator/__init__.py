"""Turn a YAML config and a scored data set into a model-validation report."""
