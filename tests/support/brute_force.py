"""The measures by their definitions, for a few arms."""

import itertools

import numpy as np
from scipy.optimize import linprog


def subsets(k):
    return [list(s) for size in range(k + 1) for s in itertools.combinations(range(k), size)]


def links(matrix):
    return (np.asarray(matrix) != 0) & ~np.eye(len(matrix), dtype=bool)


def is_independent(matrix, arms):
    return not links(matrix)[np.ix_(arms, arms)].any()


def is_acyclic(matrix, arms):
    return not np.linalg.matrix_power(links(matrix)[np.ix_(arms, arms)], len(arms)).any()


def is_clique(matrix, arms):
    return links(matrix)[np.ix_(arms, arms)].sum() == len(arms) * (len(arms) - 1)


def weak_arms(matrix):
    seen = np.asarray(matrix) != 0
    return seen.any(axis=0) & ~seen.diagonal() & (links(matrix).sum(axis=0) < len(matrix) - 1)


def dominates(matrix, arms):
    return np.asarray(matrix)[list(arms)].any(axis=0)[weak_arms(matrix)].all()


def alpha(matrix):
    return max(len(s) for s in subsets(len(matrix))[1:] if is_independent(matrix, s))


def acyclic(matrix):
    return max(len(s) for s in subsets(len(matrix))[1:] if is_acyclic(matrix, s))


def delta(matrix):
    return min(len(s) for s in subsets(len(matrix)) if dominates(matrix, s))


def fractional_delta(matrix):
    """By the dual program, which packs the weakly observable arms."""
    columns = np.asarray(matrix, float)[:, weak_arms(matrix)]
    if not columns.size:
        return 0
    return -linprog(
        -np.ones(columns.shape[1]), columns, np.ones(len(matrix)), method="highs-ds"
    ).fun


def clique_cover(matrix):
    cliques = [frozenset(s) for s in subsets(len(matrix))[1:] if is_clique(matrix, s)]
    fewest = {frozenset(): 0}
    for arms in map(frozenset, subsets(len(matrix))[1:]):
        fewest[arms] = 1 + min(fewest[arms - clique] for clique in cliques if clique <= arms)
    return fewest[frozenset(range(len(matrix)))]


def effective_alpha(matrix, power):
    return min(alpha(matrix >= least) / least**power for least in {1.0, *matrix[matrix > 0]})
