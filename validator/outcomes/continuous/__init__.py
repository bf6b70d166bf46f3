"""An outcome that is a number: a realised LGD, a realised CCF or an amount."""
