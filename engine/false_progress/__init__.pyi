# The public names. Type checkers read this file, and so does `__init__.py`.
from .adapter.custom_attack import CustomAttack as CustomAttack
from .adapter.custom_attack import PublicBoard as PublicBoard
from .adapter.profiles import Profiles as Profiles
from .adapter.router import Router as Router
from .adapter.run import AttackResult as AttackResult
from .adapter.run import run_attack as run_attack
from .adapter.transcript import Transcript as Transcript
from .audits.audit import Audit as Audit
from .audits.audit import audit as audit
from .board.leaderboard import Leaderboard as Leaderboard
from .board.season import Season as Season
from .core.attack.board import Feedback as Feedback
from .core.attack.tactics import Tactics as Tactics
from .core.custom_policy import CustomPolicy as CustomPolicy
from .core.custom_policy import Submission as Submission
from .core.defences import Guarded as Guarded
from .core.defences import Ladder as Ladder
from .core.defences import Noise as Noise
from .core.defences import Rounding as Rounding
from .core.defences import Split as Split
from .core.defences import Stair as Stair
from .core.policies import Plain as Plain
from .errors import CapReachedError as CapReachedError
from .errors import FalseProgressError as FalseProgressError
from .errors import InputError as InputError
from .report.stress_test import Report as Report
from .report.stress_test import stress_test as stress_test

__version__: str
