"""A Hugging Face competition's metric.py, for its private dataset repository."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi

from false_progress import Season


def compute(params: Any) -> dict[str, dict[str, float]]:
    hub = HfApi(token=params.token)
    repository = {"repo_id": params.competition_id, "repo_type": "dataset"}
    revision = hub.repo_info(**repository).sha

    def download(name: str) -> Path:
        return Path(hub.hf_hub_download(filename=name, revision=revision, **repository))

    sys.path.append(str(download("marking.py").parent))
    from marking import columns, mark

    predictions = download(f"submissions/{params.team_id}-{params.submission_id}.csv")
    with tempfile.TemporaryDirectory() as folder:
        state = shutil.copyfile(download("board.sqlite"), Path(folder, "board.sqlite"))
        answer = Season(state).submit(
            **mark(predictions, download("answers.csv")),
            team=params.team_id,
            name=params.submission_id,
            id=params.submission_id,
        )
        # This fails if another run has committed meanwhile, and then no answer is released.
        hub.upload_file(
            path_or_fileobj=state, path_in_repo="board.sqlite", parent_commit=revision, **repository
        )
    return {"public_score": columns(answer), "private_score": columns(answer)}
