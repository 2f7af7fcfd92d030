"""A wide table: what its rows stand for, and which of its columns hold scores."""

from collections import Counter, defaultdict

from false_progress.errors import InputError
from false_progress.readers.names import listed, quoted
from false_progress.readers.options import each
from false_progress.readers.tables import headings
from false_progress.readers.tables.cells import Column
from false_progress.readers.tables.headings import ANSWER, FLAG, MARK, MEASURE, TOTAL
from false_progress.readers.tables.roles import Roles


def find_labels(roles: Roles) -> None:
    """Find the column that labels the rows, and whether they are items or models."""
    of, table, options = roles.of, roles.table, roles.options
    is_labelled = "model" in of or "item" in of
    first = [column for column in roles.free[:1] if column.at == 0 and not column.is_index]
    if first and first[0].content.kind and len(table) > 2 and len(roles.numeric()) > 1:
        is_no_score = not (is_labelled or options.score_range or first[0].content.fits)
        first[0].is_index = first[0].counts_rows or (is_no_score and table.is_key([0]))
    if not is_labelled:
        texts = [c for c in first if not c.content.kind and not table.index and roles.is_key(c)]
        if "prompt" in of and (roles.is_key(of["prompt"]) or not texts):
            roles.give("item", of["prompt"])
        elif not texts and "task" in of and len(table) > 1 and table.is_key([of["task"].at]):
            roles.give("item", of.pop("task"))  # Agent benchmarks call each item a task.
        elif labels := texts or roles.index():
            roles.give("item", labels[0])
        else:
            roles.journal.note("No column holds item ids, so each row is one.")
    is_told = options.model_column or options.item_column or {"task", "prompt"} & set(of)
    if not is_told and (label := of.pop("model", None) or of.pop("item", None)):
        of["model" if _are_models(roles, label) else "item"] = label
    if "model" in of:
        roles.layout = "turned"


def _are_models(roles: Roles, label: Column) -> bool:
    """Whether the rows are models: by `--models`, else the names, the heading and the shape."""
    rows, columns = label.labels, [column.name for column in roles.numeric()]
    wanted = set(roles.options.listed_models([*rows, *columns]))
    if wanted & {*rows, *columns}:
        return wanted.isdisjoint(columns)
    by_rows, by_columns = headings.likeness(rows), headings.likeness(columns)
    lean, is_flat = by_rows - by_columns, len(columns) > len(rows)
    fits_shape = is_flat if lean > 0 else len(rows) > 2 * len(columns)
    is_clear = lean != 0 and (max(by_rows, by_columns) > 0 or fits_shape)
    heading = headings.role_of(label.heading)
    if not heading:
        are_models, is_sure = is_clear and lean > 0, is_clear or not is_flat
    else:  # Models may well be numbered, so that alone is not enough against `item`.
        is_sure = not (is_clear and (lean < 0 if heading == "model" else by_rows > 0))
        are_models = is_sure == (heading == "model")
    if not is_sure:
        way = f"was read with a model in each {'row' if are_models else 'column'}"
        tries = [{"model_column": label.name}, {"item_column": label.name}]
        text = f"{way}, but may be the other way round."
        roles.journal.doubt(text, about=roles.table.source, tries=tries)
    return are_models


def choose_columns(roles: Roles) -> None:
    """Find and name the columns of scores: those that are listed or marked, else the usual ones."""
    numeric = roles.numeric()
    wanted = roles.options.listed_models(roles.table.names) if roles.layout == "wide" else []
    are_marked = all(column.heading[0] == MARK for column in numeric)
    names = {column: headings.unmarked(column.heading, are_marked) for column in numeric}
    if are_marked and not wanted:
        wanted = list(names.values())
    roles.scores = {column: name for column, name in names.items() if name in wanted}
    if roles.scores:
        roles.journal.count("columns not asked for, left out", len(names) - len(roles.scores))
        return
    for column in roles.free:
        if numeric and numeric[0].at < column.at and not column.heading and column.content.kind:
            place = f"{roles.table.source}: column {column.at + 1}"
            raise InputError(f"{place} has scores but no heading.")
        if not (column in names or column.is_reserved or column.is_index):
            _leave_out(roles, column, "holds no scores")
    _keep_usual(roles, _one_measure(roles, names), wanted)


def _keep_usual(roles: Roles, names: dict[Column, str], wanted: list[str]) -> None:
    """Leave out the columns that are unlike the rest, and doubt any that may be models."""
    if any(column.content.fits for column in names):  # Then costs and times stand out.
        for column in names:
            column.is_reserved |= not column.content.fits and column.says(MEASURE)
    usual = [c.content for c in names if not (c.is_reserved or c.says(FLAG))]
    kind = _commonest([content.kind for content in usual], "numbers")
    grain = _commonest([content.grain for content in usual], "binary")
    verdicts = {c: _sets_apart(roles, c, kind, grain) for c in names if names[c] not in wanted}
    roles.scores = {column: name for column, name in names.items() if not verdicts.get(column)}
    if not roles.scores:
        raise roles.no_scores()
    doubtful = [column.name for column, verdict in verdicts.items() if verdict == "perhaps"]
    models = [*roles.scores.values(), *doubtful]
    if doubtful:
        text = f"Left out, though they may be models: {listed(doubtful)}."
        answers = each("answer_column", (n for n in doubtful if ANSWER.search(headings.words(n))))
        tries = [*answers, {"ignore_columns": doubtful}, {"models": models}]
        roles.journal.doubt(text, tries=tries)
    kinds = {column.content.kind for column in roles.scores}
    if roles.layout == "wide" and len(kinds) > 1 and not (kind or wanted):
        text = f"Columns {listed(models)} hold different types of value, yet were all read."
        roles.journal.doubt(text, tries=[{"models": models}])


def _commonest(traits: list[str], of_equals: str) -> str:
    """Empty if no two columns share a trait."""
    sizes = Counter(traits)
    trait = max([of_equals, *sizes], key=sizes.__getitem__)
    return trait if sizes[trait] > 1 else ""


def _sets_apart(roles: Roles, column: Column, kind: str, grain: str) -> str:
    """`yes` if its heading and its cells set a column apart, `perhaps` if only one does."""
    own, is_wide = column.content, roles.layout == "wide"
    if column.heading[0] == MARK or (TOTAL.fullmatch(column.heading) and not column.is_reserved):
        return ""  # Marked as a model's; or left for `totals`, which goes by the scores.
    is_flag = is_wide and own.grain != "continuous" and column.says(FLAG)
    by_name = column.is_reserved or (is_flag and headings.likeness([column.name]) < 1)
    is_odd = kind not in ("", own.kind)
    is_odd |= is_wide and own.fits and {grain, own.grain} == {"binary", "continuous"}
    peers = (c for c in roles.numeric() if c.content.kind == own.kind and not c.is_reserved)
    if not (by_name or (is_odd and (own.fits or len(list(peers)) < 2))):
        return ""
    is_alike = not is_odd and (grain != "binary" or own.grain == "binary" or not own.varies)
    if is_wide and own.fits and (is_alike or not by_name) and not roles.options.models:
        return "perhaps"
    _leave_out(roles, column, "is unlike the rest" if is_odd else "is named like no score")
    return "yes"


def _leave_out(roles: Roles, column: Column, why: str) -> None:
    roles.journal.warn(f"{why}, so it is left out.", about=f"Column {quoted(column.name)}")


def _one_measure(roles: Roles, names: dict[Column, str]) -> dict[Column, str]:
    """Where each has several columns, such as `a_correct` and `a_cost`, keep the scores."""
    journal, source = roles.journal, roles.table.source
    wanted = roles.options.metric if "metric" not in roles.of else None
    splits = dict(zip(names, headings.split_measures(list(names.values()), wanted), strict=True))
    by_measure: dict[str, dict[Column, str]] = defaultdict(dict)
    for column, (stem, measure) in splits.items():
        by_measure[measure][column] = stem
    own = {column: stem for column, (stem, _) in splits.items() if not column.is_reserved}
    sizes = Counter(own.values())
    traits = {(c.content.kind, c.content.grain, c.content.fits) for c in own if sizes[own[c]] > 1}
    is_rare = 2 * sum(size > 1 for size in sizes.values()) <= len(sizes)
    is_single = len({stem for stem, _ in splits.values()}) == len(set(names.values()))
    if not wanted and (is_single or (is_rare and len(traits) == 1)):
        return names  # A few models' names merely end like measures.
    offered = [measure for measure in by_measure if headings.is_score(measure, wanted)]
    if wanted and not offered:
        raise roles.table.lacks("metric")
    chosen = journal.pick("metric", offered, f"{source}: each model") if offered else ""
    others = listed(measure for measure in by_measure if measure not in ("", chosen))
    journal.choose("other measures", f"{others}, left out")
    headings.check_direction(chosen, source, roles.options)
    stems = set(by_measure[chosen].values())
    kept = by_measure[chosen] | {c: n for c, n in by_measure[""].items() if n not in stems}
    journal.count("columns of another measure, left out", len(names) - len(kept))
    journal.count("columns renamed, without their measure", len(stems) if chosen else 0)
    if lost := sorted(sizes.keys() - kept.values()):
        journal.warn(f"Left out, with no column for {quoted(chosen)}: {listed(lost)}.")
    if len(traits) == 1 and min(sizes.values()) == 1 and not (wanted or roles.options.models):
        text = f"Columns ending in {others} were left out as measures, but may be models."
        journal.doubt(text, tries=[{"metric": chosen}, {"models": [c.name for c in own]}])
    return kept
