"""`Doxa.crisis`: the runbooks, and what has gone wrong."""

from doxa.service.verbs import Verbs


class Crisis(Verbs):
    pass
