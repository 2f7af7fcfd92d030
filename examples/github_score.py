"""Score a pull request's predictions, and print the comment for it.

Run it in a clone of the private repository that holds board.sqlite and answers.csv:

    python github_score.py PREDICTIONS USER_ID PULL_REQUEST HEAD_SHA
"""

import json
import subprocess
import sys

from marking import mark

from false_progress import FalseProgressError, Season


def git(*arguments: str) -> None:
    subprocess.run(["git", *arguments], check=True, capture_output=True)


def comment(predictions: str, user: str, number: str, head: str) -> str:
    try:
        answer = Season("board.sqlite").submit(
            **mark(predictions, "answers.csv"), team=user, name=f"#{number}", id=f"{number}/{head}"
        )
    except FalseProgressError as error:
        return f"Not scored.\n\n    {json.dumps(str(error))}"
    git("commit", "--allow-empty", "--message", f"Score #{number} at {head}", "board.sqlite")
    git("push")  # This fails if another run has pushed meanwhile, and then nothing is printed.
    return (
        f"{'Takes' if answer['leads'] else 'Does not take'} the lead.\n\n    {json.dumps(answer)}"
    )


if __name__ == "__main__":
    print(comment(*sys.argv[1:]))
