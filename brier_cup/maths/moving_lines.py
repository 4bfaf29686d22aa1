"""Invented lines that move before they close, and entrants who bet on them, for `simulation`.

Arrays have the outcome as their first axis.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from brier_cup.maths.columns import Array

LEARNED = 0.0022
"""The share of an outcome's variance, p(1 − p), that a line learns before it closes.

Pinnacle's learned this much on the Premier League from 2016 to 2019."""
GUESSWORK = 0.15
"""The deviation of an entrant's own errors, in log-probability."""
NEWS, COLLAPSE = 0.01, 0.99
"""How often news breaks against a long shot, and the share of its chance that is then lost."""


@dataclass(frozen=True, slots=True)
class Moves:
    """Fair probabilities: the line's at the forecast and at the lock, and the entrant's."""

    entry: Array
    closing: Array
    ours: Array
    truth: Array


def learn(random: Generator, chances: Array, share: float) -> Array:
    """A Dirichlet draw whose mean is exactly `chances`, so nobody can tell which way it goes."""
    weights = np.maximum(random.gamma(chances * (1 / share - 1)), 1e-9)
    moved: Array = weights / weights.sum(axis=0)
    return moved


def guess(random: Generator, chances: Array) -> Array:
    weights = chances * random.lognormal(0, GUESSWORK, chances.shape)
    guessed: Array = weights / weights.sum(axis=0)
    return guessed


def drifting(random: Generator, start: Array) -> Moves:
    """The line is right at every moment, and the entrant only adds noise to it."""
    closing = learn(random, start, LEARNED)
    return Moves(start, closing, guess(random, start), closing)


def wobbling(random: Generator, truth: Array) -> Moves:
    """The truth stands still, and the two prices miss it independently."""
    entry, closing = (learn(random, truth, LEARNED / 2) for _ in range(2))
    return Moves(entry, closing, guess(random, entry), truth)


def collapsing(random: Generator, start: Array) -> Moves:
    """The entrant always backs the first of two outcomes, which creeps up until a rare fall.

    The moves average zero, yet every bet gains value until the first fall.
    """
    creep = NEWS * COLLAPSE / (1 - NEWS)
    move = np.where(random.random(start.shape[1:]) < NEWS, -COLLAPSE, creep)
    closing, ours = (np.stack([p, 1 - p]) for p in (start[0] * (1 + move), start[0] * 1.5))
    return Moves(start, closing, ours, closing)


def informed(random: Generator, start: Array, known: float = 0.25) -> Moves:
    """The entrant has the first part of the line's news, which is `known` of its variance."""
    ours = learn(random, start, known * LEARNED)
    closing = learn(random, ours, (1 - known) * LEARNED)
    return Moves(start, closing, ours, closing)
