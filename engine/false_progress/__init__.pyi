# The public names. Type checkers read this file, and so does `__init__.py`.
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
from .core.policies import Guarded as Guarded
from .core.policies import Ladder as Ladder
from .core.policies import Noise as Noise
from .core.policies import Plain as Plain
from .core.policies import Rounding as Rounding
from .core.policies import Sealed as Sealed
from .core.policies import Split as Split
from .core.policies import Stair as Stair
from .errors import CapReachedError as CapReachedError
from .errors import FalseProgressError as FalseProgressError
from .errors import InputError as InputError
from .extend.attack import CustomAttack as CustomAttack
from .extend.attack import PublicBoard as PublicBoard
from .extend.policy import CustomPolicy as CustomPolicy
from .extend.policy import Submission as Submission
from .report.stress_test import Report as Report
from .report.stress_test import stress_test as stress_test

__version__: str
