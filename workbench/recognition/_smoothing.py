"""Join the events' class probabilities into segments, with a Markov chain of the labels.

The transition matrix depends on the event: an activity is likelier to start at a new sensor.
"""

import numpy as np

from workbench.recognition._context import MAX_GAP, EventStream
from workbench.utils._arrays import mark_run_starts
from workbench.utils._typing import Array, Ints

MIN_PROBABILITY = 1e-3  # added to each class, so that one event cannot exclude it
# Neighbouring events share most of their features, so the chain is tempered.
OFFLINE_EXPONENT = 0.9
CAUSAL_EXPONENT = 0.18
POOLED_PSEUDOCOUNT = 5


def compute_contexts(stream: EventStream) -> Ints:
    """Number each event by its channel, its state and whether the channel changed.

    The first event of a recording has no transition, and gets -1.
    """
    contexts = 4 * stream.channels + 2 * mark_run_starts(stream.channels) + stream.active
    return np.where(stream.gaps == MAX_GAP, -1, contexts)


def estimate_transitions(stream: EventStream, targets: Ints, class_count: int) -> Array:
    """Return each context's transition matrix, shrunk towards the matrix of all contexts."""
    contexts = compute_contexts(stream)
    later = np.flatnonzero(contexts >= 0)
    counts = np.zeros((4 * stream.channel_count, class_count, class_count), np.float32)
    np.add.at(counts, (contexts[later], targets[later - 1], targets[later]), 1)
    prior = np.bincount(targets, minlength=class_count) / len(targets)
    pooled = counts.sum(axis=0) + 0.5 * prior + 0.01
    counts += POOLED_PSEUDOCOUNT * pooled / pooled.sum(axis=1, keepdims=True)
    counts /= counts.sum(axis=2, keepdims=True)
    return counts


def smooth_offline(probabilities: Array, transitions: Array, contexts: Ints) -> Array:
    """Return the posterior of each event given its recording (the forward-backward algorithm)."""
    emissions = probabilities + MIN_PROBABILITY
    matrices = list(transitions**OFFLINE_EXPONENT)
    posteriors, context_list = emissions.copy(), [*contexts.tolist(), -1]
    for i, forward in enumerate(posteriors):
        if context_list[i] >= 0:
            forward *= posteriors[i - 1].dot(matrices[context_list[i]])
            forward /= forward.sum()
    for i in reversed(range(len(emissions))):
        if context_list[i + 1] < 0:
            backward = np.ones(emissions.shape[1], emissions.dtype)
        else:
            backward = matrices[context_list[i + 1]].dot(backward * emissions[i + 1])
            backward /= backward.sum()
            posteriors[i] *= backward
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    return posteriors


def smooth_causally(probabilities: Array, transitions: Array, contexts: Ints) -> Array:
    """Weight each event's classes by the transition from the label chosen for the previous one.

    This is hysteresis. A forward filter would also accumulate old evidence and switch too late.
    """
    weights = transitions**CAUSAL_EXPONENT
    posteriors, label = probabilities.copy(), 0
    for posterior, context in zip(posteriors, contexts.tolist(), strict=True):
        if context >= 0:
            posterior *= weights[context, label]
        label = posterior.argmax()
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    return posteriors
