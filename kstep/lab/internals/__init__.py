"""The only code that reaches inside oTree. Importing it installs the table in `patches`.

Apps are imported after oTree's settings and before its server, which is the moment to do so.
"""

from kstep.lab.internals import patches
from kstep.lab.records import sole_use

sole_use.claim_for_otree_command()
patches.install()
