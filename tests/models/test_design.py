import numpy as np
from pytest import approx

from validator.batches.rows import Labels, Rows
from validator.models.design import Design, Term
from validator.stats.logistic import WIDE, derivatives, solve


def test_the_sparse_matrix_is_the_dense_one():
    rng = np.random.default_rng(1)
    income = np.where(rng.random(50) < 0.2, np.nan, rng.normal(size=50))
    job = Labels(rng.integers(0, 5, 50).astype(np.uint8), ("d", "unseen", "a", "c", "b"))
    rows = Rows(50, outcome=rng.random(50) < 0.3, features={"income": income, "job": job, "age": rng.random(50)})
    terms = [Term("income", 1, (), 0.5, 2, True), Term("job", 3, ("a", "b", "c", "d")), Term("age", 6)]
    design, columns = Design(terms, {}), [0, 1, 2, 3, 5, 6]
    ((_, dense),) = design.matrices(rows, columns)
    sparse = design.sparse_matrix(rows, columns)
    assert (sparse.toarray() == dense).all()
    beta, weight = rng.normal(size=6), rng.random(50)
    expected, found = (derivatives(x, beta @ x, rows.outcome, weight) for x in (dense, sparse))
    assert found.gradient == approx(expected.gradient)
    assert found.information == approx(expected.information)


def test_a_wide_newton_step_solves_its_equations_even_where_columns_repeat():
    x = np.random.default_rng(0).normal(size=(WIDE, 2 * WIDE))
    for columns in (x, np.vstack([x, x[:1]])):
        information = columns @ columns.T
        gradient = information.sum(axis=1)
        assert information @ solve(information, gradient) == approx(gradient)
    assert solve(x @ x.T, x @ x[0]) == approx(np.eye(WIDE)[0], abs=1e-9)
