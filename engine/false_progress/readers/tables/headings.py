"""What a name suggests: about a column, a row or a metric. `roles` weighs it against the cells."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from false_progress.errors import ChoiceError, Try
from false_progress.readers.names import quoted
from false_progress.readers.options import COLUMN_OPTIONS, ReadOptions, first_offered

MARK = "'"  # Before a heading, it says that the column is a model's.

# For each role, tiers of headings from the most to the least telling.
_HEADINGS = {
    "model": (
        "model",
        "model_name model_id models",
        "system system_name system_id agent agent_name llm submission submission_id",
    ),
    "item": (
        "item item_id",
        "question_id instance_id sample_id example_id doc_id problem_id prompt_id qid q_id "
        "query_id case_id test_id item_name",
        "id uid uuid",
        "task_id",
        "instance sample example doc case test_case",
        "index idx row row_id row_number no nr number #",
    ),
    "task": (
        "task",
        "task_name",
        "subtask subject subset scenario",
        "dataset benchmark topic repo repository",
        "task_id",
    ),
    "category": ("category", "category_name task_category task_group", "group domain"),
    "score": (
        "score",
        "correct is_correct accuracy acc exact_match em passed pass resolved reward success solved "
        "successes n_correct num_correct",
        "value result grade outcome",
    ),
    "prompt": ("prompt", "prompt_text question question_text input problem query", "text"),
    "metric": ("metric metric_name scorer",),
    "filter": ("filter", "split"),
    "repeat": ("repeat repetition rep run run_id trial epoch seed attempt sample_index",),
}
_GAP = re.compile(r"[ _./:(\[-]+|(?<=[a-z])(?=[A-Z])")
_INDEX = re.compile(r"(unnamed\d+|indexlevel\d+|level\d|rowlabels)?")


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})\b")


# These are looked for among the `words` of a heading.
SCORE = _any_word(
    r"score correct(ness)? accuracy acc exact.match em pass(ed)? resolved reward success(es)? "
    r"solved f1 bleu rouge\w* chrf precision recall"
)
MEASURE = _any_word(
    r"conf(idence)? \w*probs? probability logits? latency time duration seconds ms cost price "
    "tokens? length len std stderr sd var variance rank count num attempts trials weight "
    "difficulty temperature shots?"
)
PREDICTION = _any_word("pred(iction|icted)? output response completion guess")
ANSWER = _any_word("answer label target gold reference expected truth true$ gt")
FLAG = re.compile(
    r"^(is|was|in|has|needs|requires|uses|contains) "
    r"|^(\w+ )?(verified|validated|valid|flag|flagged|reviewed"
    r"|checked|leaked|contaminated|multimodal|ambiguous|duplicate|included?|excluded?|hard|public)$"
)
SUBJECT = _any_word(
    r"mmlu gsm8k hellaswag arc winogrande truthfulqa piqa boolq humaneval mbpp gpqa bbh ifeval "
    r"squad triviaqa sst2 [mq]nli math\w* algebra geometry law biology chemistry physics history "
    r"\w*economics philosophy psychology medicine science geography reasoning coding writing"
)
MAXIMUM = _any_word("max(imum)? possible out.of total full available")
ID = _any_word("id$ idx$ index$ key$ uid$ uuid$ pid$")
DATE = _any_word("date datum datetime timestamp submitted released created published")
LOWER_IS_BETTER = _any_word(
    "err(or)?s? loss [wct]er r?mse ma[ps]?e smape ece crps perplexity ppl nll brier bpb bits.per "
    r"latency cost distance regret toxic(ity)? hallucinat\w+ wrong incorrect fail(ed|ures?|s)? "
    "mistakes? violations?"
)
_FAMILY = re.compile(
    r"gpt|claude|llama|gemini|gemma|mi[sx]tral|qwen|deepseek|sonnet|opus|haiku|grok|bert\b|resnet"
    r"|\b((model|system|baseline|llm|phi|o[134])\d*|\d{1,3}b)\b"
)
_NUMBERED = re.compile(r"(q|i|t|question|item|task|problem|sample|example|case|test|doc|id)? ?\d+")
TOTAL = re.compile(
    r"(grand |sub)?(totals?|sum|mean|average|avg|overall|all|summe|gesamt\w*|mittelwert|moyenne"
    r"|median|std|count)( score| accuracy)?:?",
    re.I,
)


@lru_cache(2**15)
def plain(heading: str) -> str:
    """A heading without case, spaces or punctuation."""
    return re.sub(r"[\s_\-.:*]+", "", heading.casefold())


@lru_cache(2**15)
def words(heading: str) -> str:
    """A heading's words in lower case, with a space between them."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading).casefold()))


def leaf(heading: str) -> str:
    """The last part of a dotted path."""
    return heading.rstrip(".").rpartition(".")[2]


TIERS = {
    role: {plain(name): rank for rank, tier in enumerate(tiers) for name in tier.split()}
    for role, tiers in _HEADINGS.items()
}
_RESERVED = re.compile(
    "answer|target|gold|label|reference|expected|solution|choices|options|difficulty|level|weight"
    "|notes?|comments?|date|time|timestamp|createdat|year|cost|latency|tokens|length|rank|count|n"
    "|std|stderr|language|source|url|version|min|max"
)


def role_of(heading: str) -> str:
    """The role that a heading usually names, if any."""
    return next((role for role, tiers in TIERS.items() if plain(heading) in tiers), "")


def count_known(headings: Iterable[str], options: ReadOptions) -> int:
    """How many headings name a role, or are named by an option."""
    chosen = {plain(name) for option in COLUMN_OPTIONS if (name := getattr(options, option))}
    chosen.add("rowlabels")  # The corner of a pivot table in Excel.
    return sum(bool(role_of(name)) or plain(name) in chosen for name in headings)


def is_index(heading: str) -> bool:
    return bool(_INDEX.fullmatch(plain(heading)))


def is_reserved(heading: str) -> bool:
    """Whether a heading says that its column is not a model's."""
    return bool(role_of(heading) or _RESERVED.fullmatch(plain(heading)) or is_index(heading))


def unmarked(heading: str, are_all_marked: bool) -> str:
    """A model's name. Among unmarked models, only a name that needs the mark loses it."""
    needs_mark = is_reserved(heading.lstrip(MARK)) or TOTAL.fullmatch(heading.lstrip(MARK))
    return heading.removeprefix(MARK) if are_all_marked or needs_mark else heading


def likeness(names: Sequence[str]) -> int:
    """1 if most names are those of well-known models, -1 if numbered items, else 0."""
    sample = [words(name) for name in names[:200]]
    if 2 * sum(bool(_FAMILY.search(name)) and name.count(" ") < 8 for name in sample) > len(sample):
        return 1
    return -(sum(bool(_NUMBERED.fullmatch(name)) for name in sample) > 0.7 * len(sample))


def is_score(measure: str, metric: str | None) -> bool:
    """Whether a name is that of a kind of score, or is the one that `--metric` asks for."""
    text = re.sub(r"^is | (\d+|norm|l)$", "", words(measure))
    return bool(SCORE.fullmatch(text) or (metric and first_offered(metric, [measure])))


def split_measures(names: list[str], metric: str | None) -> list[tuple[str, str]]:
    """Split names such as `a_correct` and `cost/a` into whose column it is and its measure."""

    def cuts(name: str) -> list[tuple[str, str]]:
        pairs = [(name[: gap.start()], name[gap.end() :]) for gap in _GAP.finditer(name)]
        pairs = [(a, b.rstrip(")]")) for a, b in pairs] + [(b, a) for a, b in pairs]
        return sorted(pairs, key=lambda pair: len(pair[0]))

    scores = [next((cut for cut in cuts(n) if is_score(cut[1], metric)), None) for n in names]
    scored, plain = {cut[0] for cut in scores if cut}, set(names)

    def second(name: str) -> tuple[str, str]:
        for stem, rest in reversed(cuts(name)):
            is_measure = any(p.search(words(rest)) for p in (MEASURE, PREDICTION, LOWER_IS_BETTER))
            if stem in scored or (stem in plain and is_measure):
                return stem, rest
        return name, ""

    return [cut or second(name) for name, cut in zip(names, scores, strict=True)]


def check_direction(
    name: str, where: str, options: ReadOptions, others: Iterable[Try] = ()
) -> None:
    """Refuse scores that are named like errors, unless an option says which way is better."""
    is_told = options.lower_is_better or options.higher_is_better
    if not is_told and LOWER_IS_BETTER.search(words(name)):
        cause = f"{where}: by its name, lower may be better for {quoted(name)}. Say which it is."
        ways = [{"lower_is_better": True}, {"higher_is_better": True}, *others]
        raise ChoiceError(cause, tries=ways)
