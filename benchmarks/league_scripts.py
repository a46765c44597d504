"""The short scripts that a user could write instead.

Each takes the tuning events, and returns a function from a list of systems' probabilities to one
array of probabilities.
"""

import numpy as np
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB


def logs(systems):
    return [np.log(system + 1e-4) for system in systems]


def labels(systems):
    return [system.argmax(axis=1)[:, None] for system in systems]


def indicators(systems):
    return [np.eye(system.shape[1])[system.argmax(axis=1)] for system in systems]


def average(truth, systems):
    return lambda new: np.mean(new, axis=0)


def product(truth, systems):
    return lambda new: softmax(np.sum(logs(new), axis=0), axis=1)


def stacked(model, features, truth, systems):
    model.fit(np.hstack(features(systems)), truth)
    return lambda new: model.predict_proba(np.hstack(features(new)))


def logistic(truth, systems):
    return stacked(LogisticRegression(max_iter=300), list, truth, systems)


def logistic_on_logs(truth, systems):
    return stacked(LogisticRegression(C=0.1, max_iter=300), logs, truth, systems)


def calibrated_logistic(truth, systems):
    model = CalibratedClassifierCV(LogisticRegression(C=0.1, max_iter=300), cv=3)
    return stacked(model, logs, truth, systems)


def forest(truth, systems):
    model = RandomForestClassifier(100, min_samples_leaf=3, random_state=0)
    return stacked(model, list, truth, systems)


def logistic_on_labels(truth, systems):
    return stacked(LogisticRegression(max_iter=300), indicators, truth, systems)


def naive_bayes_on_labels(truth, systems):
    model = CategoricalNB(alpha=0.2, min_categories=systems[0].shape[1])
    return stacked(model, labels, truth, systems)


FOR_THREE_SYSTEMS = [average, product, logistic, logistic_on_logs, forest]
# The average of one system is that system as it is.
FOR_ONE_SYSTEM = [average, logistic, logistic_on_logs, calibrated_logistic]
FOR_LABELS = [logistic_on_labels, naive_bayes_on_labels]
