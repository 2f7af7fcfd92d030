"""`Season`: a leaderboard that many processes can submit to, from its start to its close."""

import json
import secrets
import warnings
from collections import Counter
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd

from false_progress.board import store
from false_progress.board.items import Items, OneModel, require_fit
from false_progress.board.leaderboard import Leaderboard
from false_progress.core.arithmetic import Floats, ranks
from false_progress.core.attack.board import Feedback
from false_progress.core.policies import Guarded, parse_policy
from false_progress.core.step import Policy
from false_progress.errors import CapReachedError, InputError, Option
from false_progress.pages.descriptions import describe_policy
from false_progress.plumbing import limits
from false_progress.plumbing.documents import PathLike
from false_progress.plumbing.files import new_folder, require_empty
from false_progress.plumbing.spreadsheet import write_csv
from false_progress.plumbing.text import counted
from false_progress.readers import Reading
from false_progress.readers.export import export
from false_progress.readers.formats import Scores, read_scores
from false_progress.readers.names import clean, listed
from false_progress.readers.options import ReadOptions, as_flags

PUBLIC_FORMAT = {"format": "false-progress board", "format_version": 1}
_LONGEST_NAME = 200


class Setup(NamedTuple):
    """What is fixed when a season starts."""

    title: str
    policy: str
    rules: dict[str, Any]
    seed: str
    existing: int
    max_submissions: int | None
    max_per_team: int | None
    open: Items
    guarded: Items | None

    def leaderboard(self) -> Leaderboard:
        guarded = self.guarded
        return Leaderboard(
            self.policy,
            self.open.tasks,
            categories=self.open.categories,
            prompt_keys=self.open.keys,
            guarded_tasks=guarded.tasks if guarded else None,
            guarded_categories=guarded.categories if guarded else None,
            seed=int(self.seed),
            **self.rules,
        )

    def sides(self, scores: Floats) -> tuple[Floats, Floats | None]:
        """Rows of item scores, as the open part and the guarded part."""
        opened, guarded = np.split(scores, [len(self.open.ids)], axis=-1)
        return opened, guarded if self.guarded else None


class Season:
    """A board file. `Season.start` makes one; every method reads it afresh.

    Keep the file private, since it holds every item score. Anything that `submit` and `show`
    return may be published. The methods are the `board` commands, and take their reading options
    as keywords.
    """

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path)
        with store.opened(self._path) as file:
            text = file.setup
        try:
            self._setup = msgspec.convert(list(json.loads(text).values()), Setup)
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"The board file {path} is damaged: {error}.") from error
        self._policy = parse_policy(self._setup.policy)

    @classmethod
    def start(
        cls,
        path: PathLike,
        scores: Scores,
        *,
        policy: str | Policy,
        guarded: Scores | None = None,
        max_submissions: int | None = None,
        max_per_team: int | None = None,
        title: str = "Leaderboard",
        **reading: Any,
    ) -> "Season":
        """Make a new board file with the existing models, which count against no cap.

        `scores` and `guarded` are their item scores on the open and on the guarded items.
        """
        options = ReadOptions.of("start", reading)
        readings = [
            read_scores(given, options, purpose="board").warn()
            for given in (scores, guarded)
            if given is not None
        ]
        chosen = parse_policy(policy.name if isinstance(policy, Policy) else str(policy))
        chosen = _fitted(chosen, readings)
        first, *second = (Items.of(one.snapshot, one.format, options) for one in readings)
        models, rules = readings[0].snapshot.models, asdict(readings[0].snapshot.rules)
        setup = Setup(
            _name("title", title),
            chosen.name,
            {name: rules[name] for name in ("weighting", "precision", "chance")},
            str(secrets.randbits(128)),
            len(models),
            _cap("max_submissions", max_submissions),
            _cap("max_per_team", max_per_team),
            first,
            next(iter(second), None),
        )
        by_model = [dict(zip(models, one.snapshot.scores, strict=True)) for one in readings]
        board = setup.leaderboard()
        answers = board.enter_existing(*by_model)
        with store.creating(Path(path), json.dumps(setup._asdict(), default=asdict)) as file:
            for number, (name, answer) in enumerate(answers.items(), 1):
                entry = _entry(number, name, None, answer, chosen) | {"champion": _champion(board)}
                row = np.concatenate([side[name] for side in by_model])
                file.add(entry, row, readings[0].dates.get(name))
        return cls(path)

    def submit(
        self,
        scores: OneModel,
        *,
        team: str,
        name: str,
        id: str | int,
        guarded: OneModel | None = None,
        **reading: Any,
    ) -> dict[str, Any]:
        """Enter one model, and return its answer once that is on disk.

        `scores` and `guarded` may also map item ids to scores. The same `id` gets the same answer
        again, at no cost. Raises `CapReachedError`, or `InputError`, and then uses no submission.
        """
        setup, team, name = self._setup, _name("team", team), _name("name", name)
        id = _name("id", str(id) if isinstance(id, int | np.integer) else id)
        options = ReadOptions.of("submit", reading)
        if fixed := [n for n in ("weighting", "precision") if getattr(options, n) is not None]:
            raise InputError(Option(fixed[0]), " was fixed when the board started. Leave it out.")
        _require_guarded(self._policy, guarded is not None)
        row = setup.open.match(scores, options, "open")
        if setup.guarded and guarded is not None:
            row = np.append(row, setup.guarded.match(guarded, options, "guarded"))
        board = setup.leaderboard()
        with store.opened(self._path, write=True) as file:
            if earlier := file.answer_to(id):
                same = np.allclose(file.scores(earlier["number"]), row, rtol=0, atol=1e-9)
                if same and store.account(earlier["team"]) == store.account(team):
                    return earlier
                raise InputError(
                    f"The id {id!r} has been used by another team or for other scores. Give each "
                    "submission an id of its own."
                )
            count, champion = file.count, file.champion
            left = self._use_a_slot(file, count - setup.existing, team)
            (ranked,) = file.scores(champion["number"])[:, board._ranked.columns]
            shown = champion["champion"]["score"]
            board._resume(count, setup.existing, champion["name"], shown, ranked)
            answer = board.submit(name, *setup.sides(row))
            entry = _entry(count + 1, name, team, answer, self._policy)
            entry |= {"id": id, "champion": _champion(board), **left}
            file.add(entry, row, datetime.now(UTC).isoformat())
        return entry

    def _use_a_slot(self, file: store.BoardFile, used: int, team: str) -> dict[str, Any]:
        """What is left after this submission."""
        most, each = self._setup.max_submissions, self._setup.max_per_team
        by_team = file.submissions_of(team)
        if file.is_closed:
            raise CapReachedError("The season is closed, and takes no more submissions.")
        if most and used >= most:
            raise CapReachedError(
                f"The board has reached its cap of {counted(most, 'submission')}."
            )
        if each and by_team >= each:
            raise CapReachedError(
                f"The team {team!r} has reached its cap of {counted(each, 'submission')}."
            )
        return {
            "submissions_left": most and most - used - 1,
            "team_submissions_left": each and each - by_team - 1,
        }

    def show(self) -> dict[str, Any]:
        """The public board. Once it is closed, every entry has a final score and place too."""
        setup = self._setup
        with store.opened(self._path) as file:
            answers, closed, champion = file.answers(), file.is_closed, file.champion
            rows = file.scores() if closed else None
        shown = ("number", "name", "team", "overall", "scores")
        entries = [{key: answer[key] for key in shown} for answer in answers]
        _place(entries, "overall", "place")
        if rows is not None:
            opened, guarded = setup.sides(rows)
            numbers = [f"{number:012}" for number in range(len(rows))]
            final = (setup.guarded or setup.open).snapshot(
                numbers, opened if guarded is None else guarded, setup.rules
            )
            for entry, score in zip(entries, final.overall.round(12).tolist(), strict=True):
                entry["final_overall"] = score
            _place(entries, "final_overall", "final_place")
        used, most = len(entries) - setup.existing, setup.max_submissions
        order = "final_place" if closed else "place"
        return PUBLIC_FORMAT | {
            "title": setup.title,
            "policy": setup.policy,
            "description": describe_policy(self._policy),
            "items": len(setup.open.ids),
            "guarded_items": self._policy.fresh_items,
            "closed": closed,
            "submissions": used,
            "max_submissions": most,
            "max_per_team": setup.max_per_team,
            "submissions_left": 0 if closed else most and most - used,
            "champion": {key: champion[key] for key in ("number", "team")} | champion["champion"],
            "entries": sorted(entries, key=lambda entry: entry[order] or len(entries) + 1),
        }

    def page(self, folder: PathLike) -> Path:
        """Write `index.html` and `board.json`, or renew them, and return the page's path."""
        from false_progress.board.page import write_page  # Slow to import.

        return write_page(self.show(), Path(folder))

    def close(self, folder: PathLike) -> dict[str, Any]:
        """End the season, export its item scores to a new, private folder, and return `show()`.

        Closing again only exports again.
        """
        setup = self._setup
        require_empty(Path(folder))
        with store.opened(self._path, write=True) as file:
            file.close()
            answers, rows, days = file.answers(), file.scores(), file.days()
        models, (opened, guarded) = _distinct_names(answers), setup.sides(rows)
        tables = {"scores.csv": (setup.open, opened)}
        if setup.guarded and guarded is not None:
            tables = {"open.csv": (setup.open, opened), "guarded.csv": (setup.guarded, guarded)}
            tables["scores.csv"] = _joined(setup.open, setup.guarded), rows
        with new_folder(Path(folder), last="scores.csv") as draft:
            draft.chmod(0o700)
            for name, (items, scores) in tables.items():
                snapshot = items.snapshot(models, scores, setup.rules)
                export(Reading.of_snapshot(snapshot), draft / name)
                (draft / name).chmod(0o600)
            write_csv(pd.DataFrame({"model": models, "date": days}), draft / "dates.csv")
        rules = {name: setup.rules[name] for name in ("weighting", "precision")}
        if (flags := as_flags(rules)) != ["--weighting", "items"]:
            warnings.warn(f"Read the exported scores with {' '.join(flags)}.", stacklevel=2)
        return self.show()


def _require_guarded(policy: Policy, given: bool) -> None:
    if given != bool(policy.fresh_items):
        raise InputError(
            f"The policy {policy.name} ",
            "has no guarded items, so leave out "
            if given
            else "needs scores on the guarded items too: give ",
            Option("guarded"),
            ".",
        )


def _fitted(policy: Policy, readings: list[Reading]) -> Policy:
    """The policy for these items, with their true number, if a board can start from them."""
    _require_guarded(policy, len(readings) > 1)
    snapshot, *others = (reading.snapshot for reading in readings)
    if doubts := [doubt for reading in readings for doubt in reading.doubts]:
        raise InputError("No board was started, since the scores are in doubt. ", doubts[0])
    if snapshot.rules.ranking != "score":
        raise InputError(
            "A live board ranks by overall score, so leave out ", Option("ranking"), "."
        )
    lone = [task for task, size in Counter(snapshot.tasks).items() if size == 1]
    if lone and policy.level == "task":
        warnings.warn(f"A task of one item gives its result away: {listed(lone)}.", stacklevel=3)
    if not isinstance(policy, Guarded):
        return policy
    require_fit(snapshot, others[0])
    fitted = replace(policy, items=len(others[0].items))
    if fitted.items < policy.items:
        raise InputError(
            f"{policy.name} needs {policy.items:,} guarded items, and there are {fitted.items:,}. "
            f"Add items, or test {fitted.name} with a report and name that."
        )
    return fitted


def _cap(what: str, given: int | None) -> int | None:
    return None if given is None else limits.whole_number(what, given, 1, 10**12)


def _name(what: str, given: object) -> str:
    if not (isinstance(given, str) and clean(given) and len(given) <= _LONGEST_NAME):
        raise InputError(f"The {what} must be text of 1 to {_LONGEST_NAME} characters.")
    return given


def _entry(
    number: int, name: str, team: str | None, answer: Feedback, policy: Policy
) -> dict[str, Any]:
    """An entry's own scores only: the leader's never stands in for them."""
    scores = None if policy.level == "aggregate" else answer.scores
    own = {"leads": answer.leads, "overall": answer.own_overall, "scores": scores}
    return {"number": number, "name": name, "team": team, **own}


def _champion(board: Leaderboard) -> dict[str, Any]:
    return {"name": board.leader, "score": board.leader_overall}


def _place(entries: list[dict[str, Any]], score: str, place: str) -> None:
    """Equal scores share a place, and an entry with no score has none."""
    scored = [entry for entry in entries if entry[score] is not None]
    places = iter(ranks(np.array([entry[score] for entry in scored])).tolist())
    for entry in entries:
        entry[place] = None if entry[score] is None else next(places)


def _distinct_names(answers: list[dict[str, Any]]) -> list[str]:
    names: dict[str, None] = {}
    for answer in answers:
        name = clean(answer["name"])
        while name in names:
            name += f" #{answer['number']}"
        names[name] = None
    return list(names)


def _joined(opened: Items, guarded: Items) -> Items:
    """The next season's open items. A guarded id that is taken gets a prefix."""
    prefix, taken = "", set(opened.ids)
    while not taken.isdisjoint(prefix + item for item in guarded.ids):
        prefix += "guarded/"
    ids = (*opened.ids, *(prefix + item for item in guarded.ids))
    tasks, categories = opened.tasks + guarded.tasks, opened.categories + guarded.categories
    category_of = dict(zip(reversed(tasks), reversed(categories), strict=True))
    return replace(
        opened,
        ids=ids,
        keys=ids,
        tasks=tasks,
        categories=tuple(map(category_of.__getitem__, tasks)),
    )
