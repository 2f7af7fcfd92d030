"""`Season`: a leaderboard that many processes can submit to, from its start to its close."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from false_progress.board import history, page, play, public, start, store, teams
from false_progress.board.matching import OneModel, read_row
from false_progress.board.records import Entry, Ledger, Terms
from false_progress.board.state import BoardState, Progress, Setup, require_guarded
from false_progress.core.step import Policy
from false_progress.errors import InputError, Option
from false_progress.extend.policy import CustomPolicy, as_policy
from false_progress.pages.descriptions import describe_policy
from false_progress.plumbing import limits
from false_progress.plumbing.documents import PathLike
from false_progress.plumbing.text import framed, printable
from false_progress.readers import Reading, ReadOptions
from false_progress.readers.dates import match_dates
from false_progress.readers.formats import Scores
from false_progress.readers.names import clean


class Season:
    """A board file. `Season.start` makes one, and every method reads it afresh.

    Whatever its methods return may be published. It displays in a notebook.

    Parameters
    ----------
    path
        The file. Keep it private, since it holds every item score.
    policy
        If the board runs a policy of your own, that policy again, since a file holds no code.
        Only `submit`, `withdraw` and `void` need it.
    """

    def __init__(
        self, path: PathLike, *, policy: Policy | CustomPolicy | str | None = None
    ) -> None:
        self._path, self._policy = Path(path), policy

    @classmethod
    def start(
        cls,
        path: PathLike,
        scores: Scores | None = None,
        *,
        previous: PathLike | None = None,
        policy: Policy | CustomPolicy | str | None = None,
        guarded: Scores | None = None,
        max_submissions: int | None = None,
        max_per_team: int | None = None,
        title: str | None = None,
        **reading: Any,
    ) -> "Season":
        """Make a new board file with the existing models, which count against no cap.

        Parameters
        ----------
        path
            The new file.
        scores, previous
            Either the models' scores on the open items, or the last season's closed file. That
            gives the rules, entries and teams, and whichever settings below are left out.
        policy
            Such as `"guarded:1:500"`, `Stair(z=1)`, or one of your own.
        guarded
            The same models' scores on fresh items, under a guarded or a sealed policy.
        max_submissions, max_per_team
            The caps on the whole board, and for each team.
        title
            For the public page.
        **reading
            The reading options of the command line. Submissions inherit them.

        Returns
        -------
        Season
            The new board.
        """
        options = ReadOptions.of("start", reading)
        page.require_unpublished(Path(path))
        if scores is not None and previous is None:
            opening = start.from_scores(scores, options)
        elif previous is not None and scores is None:
            opening = start.from_season(Path(previous))
        else:
            raise InputError("Give either the existing models' scores or ", Option("previous"), ".")
        if previous or isinstance(scores, Reading):  # The options are all for the fresh files.
            start.apply_options(opening, options, has_fresh=guarded is not None)
        else:
            options = ReadOptions(models=options.models, missing=options.missing)
        numbers = [entry.number for entry in opening.entries.values()]
        ledger, season = Ledger(Progress(0, 0), numbers, max(numbers), {}), 1
        if opening.before:
            before, season = opening.before.terms, opening.before.terms.season + 1
            ledger.last = opening.before.ledger.last
            ledger.teams = dict.fromkeys(opening.before.ledger.teams, 0)
            policy = before.setup.policy.load(None) if policy is None else policy
            title = before.title if title is None else title
            max_per_team = before.max_per_team if max_per_team is None else max_per_team
            if max_submissions is None:
                max_submissions = before.setup.max_submissions
        if policy is None:
            raise InputError("Name the board's policy with ", Option("policy"), ".")
        if max_per_team is not None:
            max_per_team = limits.whole_number("max_per_team", max_per_team, 1, 10**12)
        chosen = as_policy(policy)
        require_guarded(chosen, "guarded", guarded)
        if guarded is not None:
            start.add_fresh(opening, guarded, options)
        chosen = start.fitted(chosen, opening)
        setup = Setup.new(chosen, opening.rules, opening.open, opening.fresh, max_submissions)
        terms = Terms(
            setup,
            _text("title", "Leaderboard" if title is None else title),
            max_per_team,
            tuple(opening.sources),
            season,
            opening.joined,
            describe_policy(chosen) if setup.policy.own else None,
            BoardState(setup, chosen).progress().memory,
        )
        with store.created(Path(path), terms, ledger) as file:
            for name, entry in opening.entries.items():
                file.put(entry, opening.rows[name])
            play.replay(file, chosen)
        return cls(path, policy=chosen)

    def submit(
        self,
        scores: OneModel,
        *,
        team: str,
        name: str,
        id: str | int,
        guarded: OneModel | None = None,
        final: bool = False,
        date: str | datetime | None = None,
        url: str | None = None,
        **reading: Any,
    ) -> dict[str, Any]:
        """Enter one model. Neither bad input nor a `CapReachedError` uses a submission.

        Parameters
        ----------
        scores, guarded
            Its scores on the open items, and on any fresh ones: files, a DataFrame, or a mapping
            from item to score.
        team, name
            Whose cap it counts against, and its public name.
        id
            The platform's id for it. An id that has been used gets its first answer again, marked
            as a `repeat`, at no cost and whatever the scores.
        final
            Whether to make it the team's finalist, in place of its latest entry.
        date, url
            Its date, by default now, and a link for the page.
        **reading
            Reading options, where those that the board began with do not suit.

        Returns
        -------
        dict
            The entrant's answer, once that is on disk.
        """
        id = _text("id", str(id) if isinstance(id, int | np.integer) else id)
        _text("team", team)
        teams.require_own_name(team)
        entry = Entry(0, _text("name", name), date=_date(date), url=_link(url))
        options = ReadOptions.of("submit", reading)
        for rule in ("weighting", "precision"):
            if getattr(options, rule) is not None:
                raise InputError(Option(rule), " was fixed when the board started. Leave it out.")
        with store.opened(self._path, write=True) as file:
            ledger = file.ledger
            if final and not file.terms.setup.fresh:
                raise InputError(
                    "Only a guarded or sealed board takes ", Option("final", True), "."
                )
            entry.team = team = teams.spelling(team, ledger.teams)
            if id in ledger.ids:
                entry = file.entry(ledger.ids[id])
                if entry.team != team:
                    raise InputError(f"The id {id!r} has been used by another team.")
                answer = {**(entry.answer or {}), "repeat": True}
            else:
                play.require_slot(file, team)
                policy = file.terms.setup.policy.load(self._policy)
                require_guarded(policy, "guarded", guarded)
                row = read_row([scores, guarded], options, name, file.terms, ledger.void)
                answer = play.enter(file, file.board(policy), entry, row, id)
            if final and not ledger.closed:
                ledger.marked.setdefault(team, []).append(entry.number)
        return answer

    def withdraw(
        self, *, reason: str, id: str | int | None = None, number: int | None = None
    ) -> dict[str, Any]:
        """Take an entry off the board, which replays itself without it. Its slot stays spent.

        Parameters
        ----------
        reason
            For the public log.
        id, number
            Either its submission's id or its number on the board.

        Returns
        -------
        dict
            As from `show`.
        """
        change = _change("withdraw", reason)
        if (id is None) == (number is None):
            raise InputError("Give either ", Option("id"), " or ", Option("number"), ".")
        with store.opened(self._path, write=True) as file:
            ledger = file.ledger
            found = number if id is None else ledger.ids.get(printable(str(id)))
            if found in ledger.numbers:
                entry = file.entry(found)
                ledger.numbers.remove(found)
                who = {"number": entry.number, "name": entry.name, "team": entry.team}
                play.amend(file, self._policy, change | who)
            elif not found or all(done.get("number") != found for done in ledger.log):
                which = f"number {number}" if id is None else f"id {str(id)!r}"
                raise InputError(f"No entry on the board has the {which}.")
            return public.show(file)

    def void(self, items: str | Sequence[str], *, reason: str) -> dict[str, Any]:
        """Stop counting some broken items. The board replays itself without them.

        Parameters
        ----------
        items
            Their ids. Where ids repeat, write `TASK: ID`, with `open: ` or `guarded: ` before it.
        reason
            For the public log.

        Returns
        -------
        dict
            As from `show`.
        """
        change = _change("void", reason)
        with store.opened(self._path, write=True) as file:
            named = [items] if isinstance(items, str | int) else items
            if voided := play.void(file, list(map(str, named))):
                play.amend(file, self._policy, change | voided)
            return public.show(file)

    def show(self) -> dict[str, Any]:
        """Give the public board, having checked the whole file for damage.

        Returns
        -------
        dict
            The content of `board.json`. A closed board has a winner, and final scores and places.
        """
        with store.opened(self._path) as file:
            return public.show(file)

    def page(self, folder: PathLike) -> Path:
        """Write `index.html` and `board.json`, or renew them.

        Parameters
        ----------
        folder
            The folder to publish. One that holds a private file is refused.

        Returns
        -------
        Path
            That of the page.
        """
        return page.publish(self.show(), Path(folder))

    def close(self, folder: PathLike) -> dict[str, Any]:
        """Export the item scores, and then end the season. Closing again only exports again.

        Parameters
        ----------
        folder
            A new, private folder, or the one that an earlier `close` of this board was given.

        Returns
        -------
        dict
            As from `show`.
        """
        page.require_unpublished(Path(folder))
        with store.opened(self._path, write=True) as file:
            file.ledger.closed = True
            board = public.show(file)
            history.write_tables(file, Path(folder))
        return board

    def _repr_html_(self) -> str:
        return framed(page.html(self.show()), "board")


def _change(action: str, reason: str) -> dict[str, Any]:
    today = datetime.now(UTC).date().isoformat()
    return {"date": today, "action": action, "reason": _text("reason", reason, 1000)}


def _text(what: str, given: object, longest: int = 200) -> str:
    if not (isinstance(given, str) and clean(given) and len(given) <= longest):
        raise InputError(f"The {what} must be text of 1 to {longest:,} characters.")
    return printable(given)


def _date(given: object) -> str:
    if given is None:
        return datetime.now(UTC).isoformat()
    try:
        return match_dates([("entry", str(given))], ["entry"], None)[0]["entry"].isoformat()
    except (InputError, KeyError):
        raise InputError(f"{given!r} is not clearly one date. Write it as 2024-03-31.") from None


def _link(given: str | None) -> str | None:
    """Any other scheme could run code for a reader of the page."""
    if given is not None and not re.fullmatch(r"(?i)https?://[^\s/]\S*", _text("url", given, 2000)):
        raise InputError(f"The url must start with https:// or http://, unlike {given!r}.")
    return given and printable(given)
