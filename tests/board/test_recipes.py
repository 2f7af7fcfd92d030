"""Each recipe against a local stand-in for its platform."""

import importlib
import json
import shutil
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest
import requests

from false_progress import InputError, Season

EXAMPLES = Path(__file__).parents[2] / "examples"
POLICIES = pytest.mark.parametrize("policy", ["stair:1", "guarded:1:100", "sealed:100"])


@pytest.fixture
def predictions(files, policy, monkeypatch):
    """Starts a board with its answer key. Gives the file of an entry that solves so many."""
    monkeypatch.syspath_prepend(EXAMPLES)
    files.init(policy, "--max-submissions", 3, file="board.sqlite")
    sets = {"q": "open", "g": "guarded"} if policy.endswith(":100") else {"q": "open"}
    key = pd.DataFrame(
        [(item, "yes", side) for prefix, side in sets.items() for item in files.ids(prefix)],
        columns=["item", "answer", "set"],
    )
    key.to_csv("answers.csv", index=False)

    def solving(count):
        said = ["yes" if int(item[1:]) < count else "no" for item in key["item"]]
        return key[["item"]].assign(prediction=said).to_csv(index=False).encode()

    return solving


class StandIn(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, body, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"])).decode()


@pytest.fixture
def serve(own_servers):
    with ExitStack() as stack:

        def start(handler, **state):
            server = stack.enter_context(HTTPServer(("127.0.0.1", 0), handler))
            own_servers.add(host := f"127.0.0.1:{server.server_port}")
            server.state = SimpleNamespace(address=f"http://{host}", **state)
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server.state

        yield start


class EvalAI(StandIn):
    """A queue that delivers a message until it is deleted, and 60 requests a minute."""

    def parse_request(self):
        state, is_sound = self.server.state, super().parse_request()
        if self.path.startswith("/api/"):
            state.requests.append(state.clock)
            if sum(time > state.clock - 60 for time in state.requests) > 60:
                state.throttled += 1
                self.rfile.read(int(self.headers["Content-Length"] or 0))
                return self.answer({}, 429)
        return is_sound

    def do_GET(self):
        state, last = self.server.state, self.path.rpartition("/")[2]
        if self.path.startswith("/files/"):
            self.answer(state.files[int(last)])
        elif self.headers["Authorization"] != "Bearer token":
            self.answer({}, 401)
        elif self.path == "/api/jobs/challenge/queues/queue/":
            jobs = [
                {"submission_pk": pk, "phase_pk": state.phases.get(pk, 1), "challenge_pk": 7}
                for pk in state.queue
            ]
            self.answer({"body": next(iter(jobs), None), "receipt_handle": str(state.queue[:1])})
        else:
            status = "cancelled" if int(last) in state.cancelled else "submitted"
            file = f"{state.address}/files/{last}"
            self.answer({"participant_team": 5, "input_file": file, "status": status})

    def do_PUT(self):
        state, form = self.server.state, dict(parse_qsl(self.body()))
        assert self.path == "/api/jobs/challenge/7/update_submission/"
        splits = {result["split"] for result in json.loads(form["result"])}
        if splits - {{"1": "test", "2": "dev"}.get(form["challenge_phase"])}:
            return self.answer({}, 400)
        state.updates.append(form)
        return self.answer({}, 500 if len(state.updates) == state.failing else 200)

    def do_POST(self):
        handle = dict(parse_qsl(self.body()))["receipt_handle"]
        assert handle == str([self.server.state.queue.pop(0)])
        self.answer({})


@pytest.fixture
def evalai(serve, monkeypatch):
    """Gives the worker and the platform's state. The worker's sleep moves the platform's clock."""

    def start(entries, **given):
        state = serve(EvalAI, files=entries, queue=list(range(len(entries))), updates=[], clock=0)
        usual = {"requests": [], "throttled": 0, "phases": {}, "cancelled": (), "failing": 0}
        vars(state).update(usual | given)
        monkeypatch.setenv("API_SERVER", state.address)
        monkeypatch.setenv("AUTH_TOKEN", "token")
        monkeypatch.setenv("QUEUE_NAME", "queue")
        worker = importlib.import_module("evalai_worker")
        clock = SimpleNamespace(
            sleep=lambda seconds: setattr(state, "clock", state.clock + seconds)
        )
        monkeypatch.setattr(worker, "time", clock)
        monkeypatch.setattr(worker, "PHASES", {1: (Path(), "test"), 2: (Path("dev"), "dev")})
        return worker, state

    return start


def drain(worker):
    while worker.serve_one():
        pass


@POLICIES
def test_on_evalai_a_newer_loser_never_ranks_first(predictions, evalai):
    entries = [predictions(80), b"not,a\ntable", predictions(79), predictions(0), predictions(99)]
    worker, state = evalai(entries, failing=1)
    with pytest.raises(requests.HTTPError):
        worker.serve_one()
    drain(worker)
    lost, *updates = state.updates
    assert lost["result"] == updates[0]["result"]
    statuses = [update["submission_status"] for update in updates]
    assert statuses == ["FINISHED", "FAILED", "FINISHED", "FINISHED", "FAILED"]
    assert "cap of 3" in updates[4]["stderr"]
    rows = [
        (result["accuracies"]["Order"], int(update["submission"]))  # Ties go to the newest.
        for update in updates
        for result in json.loads(update["result"])
    ]
    assert max(rows)[1] == 0


@pytest.mark.parametrize("policy", ["stair:1"])
def test_on_evalai_phases_cancellations_and_the_rate_limit_are_kept_to(predictions, evalai, files):
    files.init("task", file="dev/board.sqlite")
    shutil.copy("answers.csv", "dev")
    phases = dict.fromkeys(range(2, 20), 2) | {20: 3}
    others = [0] * 60  # Another client has just used up the minute.
    worker, state = evalai([predictions(70)] * 21, phases=phases, cancelled={0}, requests=others)
    drain(worker)
    assert [
        Season(file).show()["submissions"] for file in ("board.sqlite", "dev/board.sqlite")
    ] == [1, 18]
    assert [update["submission"] for update in state.updates] == list(map(str, range(1, 21)))
    assert "no board" in state.updates[-1]["stderr"]
    assert state.throttled == 1


@pytest.mark.parametrize("policy", ["stair:1"])
def test_on_evalai_a_fault_of_the_board_fails_no_submission(predictions, evalai):
    worker, state = evalai([predictions(70)])
    Path("board.sqlite").write_text("lost")
    with pytest.raises(InputError):
        worker.serve_one()
    assert (state.queue, state.updates) == ([0], [])


class GitHub(StandIn):
    """Pull requests of one repository, listed one to a page."""

    def do_GET(self):
        state, address = self.server.state, urlsplit(self.path)
        assert self.headers["Authorization"] == "Bearer token"
        query = dict(parse_qsl(address.query))
        match address.path.removeprefix("/repos/lab/public/").split("/"):
            case ["contents", "predictions.csv"]:
                return self.answer(state.commits[query["ref"]])
            case ["pulls"]:
                found = list(state.pulls.values())
            case ["pulls", number, "files"]:
                found = [{"filename": state.pulls[int(number)]["file"], "status": "added"}]
            case ["issues", number, "comments"]:
                found = [{"body": body} for pull, body in state.comments if pull == int(number)]
        return self.answer(found[int(query["page"]) - 1 :][:1])

    def do_POST(self):
        state, body = self.server.state, json.loads(self.body())["body"]
        if not state.is_down:
            state.comments.append((int(self.path.split("/")[-2]), body))
        self.answer({}, 502 if state.is_down else 201)


@POLICIES
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_on_github_the_state_is_pushed_before_the_comment(
    predictions, serve, monkeypatch, tmp_path
):
    state = serve(GitHub, pulls={}, commits={}, comments=[], is_down=False)
    variables = {"GITHUB_API_URL": state.address, "PUBLIC_REPOSITORY": "lab/public"}
    for role in ("AUTHOR", "COMMITTER"):
        variables |= {f"GIT_{role}_NAME": "board", f"GIT_{role}_EMAIL": "board@example.invalid"}
    for name, value in (variables | {"COMMENT_TOKEN": "token"}).items():
        monkeypatch.setenv(name, value)
    for words in (
        "init",
        "add board.sqlite answers.csv",
        "commit -m Start",
        "clone --bare . private",
    ):
        subprocess.run(["git", *words.split()], check=True, capture_output=True)
    script = importlib.import_module("github_score")

    def runner(name):
        subprocess.run(["git", "clone", "-q", tmp_path / "private", tmp_path / name], check=True)
        return tmp_path / name

    def run(folder):
        monkeypatch.chdir(folder)
        script.serve()

    def push(number, head, content, title="An entry", file="predictions.csv"):
        state.commits[head] = content
        state.pulls[number] = {
            "number": number,
            "title": title,
            "head": {"sha": head},
            "user": {"id": 42, "login": "someone"},
            "html_url": f"https://example.invalid/pull/{number}",
            "updated_at": head,
            "file": file,
        }

    first, stale = runner("first"), runner("stale")
    push(7, "aaa", predictions(80), "[Final] My best")
    state.is_down = True
    with pytest.raises(requests.HTTPError):
        run(first)
    state.is_down = False
    push(8, "bbb", predictions(81))
    with pytest.raises(subprocess.CalledProcessError):
        run(stale)
    assert not state.comments
    push(9, "ccc", b"item,prediction\n")
    push(10, "ddd", predictions(99), file="README.md")
    for name in ("second", "third"):
        run(runner(name))
    assert [number for number, _ in state.comments] == [7, 8, 9]
    assert state.comments[2][1].startswith("Commit ccc: Not scored")
    assert "g00" not in state.comments[2][1]
    board = Season(runner("last") / "board.sqlite").show()
    entries = {entry["name"]: entry for entry in board["entries"] if entry["team"]}
    assert (sorted(entries), board["submissions"]) == (["someone #7", "someone #8"], 2)
    assert entries["someone #7"]["finalist"] == bool(board["guarded_items"])
    assert entries["someone #7"]["url"].endswith("/pull/7")


def test_the_workflow_needs_no_event_that_public_repositories_block():
    workflow = (EXAMPLES / "github_workflow.yml").read_text()
    assert "schedule:" in workflow
    assert "pull_request" not in workflow
