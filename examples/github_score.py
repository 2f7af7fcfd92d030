"""Score each open pull request that changes predictions.csv, and answer it with a comment.

Run it in a clone of the private repository that holds board.sqlite and answers.csv.
"""

import io
import json
import os
import subprocess
from collections.abc import Iterator
from typing import Any

import requests
from marking import BadPredictionsError, mark

from false_progress import CapReachedError, Season

FILE = "predictions.csv"


def call(method: str, path: str, accept: str = "v3+json", **options: Any) -> requests.Response:
    address = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['PUBLIC_REPOSITORY']}/{path}"
    headers = {
        "Authorization": f"Bearer {os.environ['COMMENT_TOKEN']}",
        "Accept": f"application/vnd.github.{accept}",
    }
    response = requests.request(method, address, headers=headers, timeout=600, **options)
    response.raise_for_status()
    return response


def listing(path: str) -> Iterator[dict[str, Any]]:
    page = 1
    while found := call("GET", path, params={"per_page": 100, "page": page}).json():
        yield from found
        page += 1


def git(*arguments: str) -> None:
    subprocess.run(["git", *arguments], check=True, capture_output=True)


def score(pull: dict[str, Any]) -> str:
    """The comment, once the board is pushed. After a crash, the same commit gets the same one."""
    number, head = pull["number"], pull["head"]["sha"]
    try:
        predictions = call("GET", f"contents/{FILE}", "raw", params={"ref": head}).content
        scores = mark(io.BytesIO(predictions), "answers.csv")
        answer = Season("board.sqlite").submit(
            **scores,
            team=str(pull["user"]["id"]),  # A login can be changed, and an id cannot.
            name=f"{pull['user']['login']} #{number}",
            id=f"{number}/{head}",
            url=pull["html_url"],
            final="[final]" in pull["title"].lower() and scores["guarded"] is not None,
        )
    except (BadPredictionsError, CapReachedError) as error:
        return f"Not scored.\n\n    {json.dumps(str(error))}"
    git("commit", "--allow-empty", "--message", f"Score #{number} at {head}", "board.sqlite")
    git("push")  # This fails if another run has pushed meanwhile, and then nothing is said.
    return f"{'Takes the lead' if answer['leads'] else 'Scored'}.\n\n    {json.dumps(answer)}"


def serve() -> None:
    for pull in sorted(listing("pulls"), key=lambda pull: pull["updated_at"]):
        comments, heading = f"issues/{pull['number']}/comments", f"Commit {pull['head']['sha']}: "
        if any(comment["body"].startswith(heading) for comment in listing(comments)):
            continue
        files = listing(f"pulls/{pull['number']}/files")
        if any(file["filename"] == FILE and file["status"] != "removed" for file in files):
            call("POST", comments, json={"body": heading + score(pull)})


if __name__ == "__main__":
    serve()
