"""The model type `ecl`: a provision against the losses that followed. Each module belongs to the layer of its name."""
