"""Spam filtering with classifiers as experts. Only mail that is delivered shows what it was.

python examples/spam_experts.py [FILE]
"""

from sample_data import emails
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import graphbandits as gb

features, is_spam = emails()
deliver = ~is_spam
classifiers = [
    make_pipeline(StandardScaler(), LogisticRegression()),
    GaussianNB(),
    DecisionTreeClassifier(max_depth=1, random_state=0),
]
experts = [each.fit(features[:200].to_numpy(), deliver[:200]) for each in classifiers]
experts.append(lambda email: True)  # A function is an expert too. This one delivers everything.

# Delivering earns 1 for real mail, and costs 1 for spam.
env = gb.envs.Replay(gb.problems.Approve(gain=1, loss=1), deliver[200:], features[200:])
learners = [gb.Exp4G(experts), gb.Fixed(True, name="Deliver all")]
results = gb.compare(learners, env, runs=2, against="best_each_round")
print(results)
