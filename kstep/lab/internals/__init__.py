"""The only code that reaches inside oTree, which is why its version is pinned.

Importing this package mends the oTree behaviours that lose data, leak it or stall a session.
Apps are imported after oTree's settings and before its server, which is the moment to do so.
"""

from kstep.lab import sole_use
from kstep.lab.internals import database, logins, requests, rows, seats, server, sessions, text

sole_use.claim_for_otree_command()
for module in (database, logins, requests, rows, seats, server, sessions, text):
    module.install()
