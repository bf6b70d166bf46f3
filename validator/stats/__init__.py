"""Statistics: arrays in, frozen numbers out. A figure that does not exist raises `Undefined`.

Each docstring gives the formula and, where one is cited, its source. The others are textbook methods, which the tests
hold to hand calculations, SciPy, statsmodels or scikit-learn.

- ECB: Instructions for reporting the validation results of internal models, February 2019.
- WP14: Basel Committee on Banking Supervision, Working Paper 14, 2005.
- rms, reliabilitydiag, PDtoolkit and LDPD are R packages.

In formulas, y is 1 for an event and 0 otherwise, p is a predicted probability, and Φ is the normal distribution
function. In names, `others` are the non-events.

Modules import `scipy` and reach `scipy.special` through it, which loads it on first use and keeps start-up short.
"""
