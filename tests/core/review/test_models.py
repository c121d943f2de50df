import subprocess
import sys
import threading

import pytest
from huggingface_hub import constants

from citewell.errors import ServiceError, Stopped
from citewell.services.cross_encoder import CrossEncoder
from citewell.services.models import TOKENIZER, WEIGHTS, Models, ModelSpec
from servers import base
from servers.base import Response, Server

MEGABYTE = 1 << 20
SPEC = ModelSpec("Tiny", "maker/tiny", "a" * 40, {TOKENIZER: 10, WEIGHTS: 3 * MEGABYTE}, "reranker")


class Hub(Server):
    def answer(self, request):
        name = request.path.rpartition("/")[2]
        size = SPEC.files[name]
        headers = {"X-Repo-Commit": SPEC.revision, "ETag": f'"{size}"', "Content-Length": str(size)}
        return Response(b"" if request.method == "HEAD" else b"x" * size, headers=headers)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with Hub() as server:
        monkeypatch.setattr(base._Handler, "do_HEAD", base._Handler.do_GET, raising=False)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield server


def test_a_download_reports_its_bytes_and_happens_once(hub, cancel):
    models, progress = Models("", (SPEC,)), []
    assert models.missing() == [SPEC]
    models.download(lambda *step: progress.append(step), cancel)
    total = sum(SPEC.files.values())
    assert progress == sorted(progress)
    assert {(0, total), (10 + MEGABYTE, total), (total, total)} <= set(progress)
    hub.requests.clear()
    models.download(lambda *step: None, cancel)
    assert (models.missing(), hub.requests) == ([], [])


def test_a_cut_file_is_fetched_again(hub, cancel):
    models = Models("", (SPEC,))
    models.download(lambda *step: None, cancel)
    (models.locate(SPEC) / WEIGHTS).write_bytes(b"x")
    assert models.missing() == [SPEC]
    models.download(lambda *step: None, cancel)
    assert not models.missing()


def test_cancel_ends_the_transfer_itself(hub, cancel):
    models, transfers = Models("", (SPEC,)), []

    def stop_midway(done, total):
        if done > MEGABYTE:
            transfers.append(threading.current_thread())
            cancel.set()

    with pytest.raises(Stopped):
        models.download(stop_midway, cancel)
    [transfer] = transfers
    transfer.join(30)
    assert not transfer.is_alive()
    assert models.missing() == [SPEC]


def test_a_failed_download_says_what_to_do(hub, cancel):
    hub.fault = base.status(404)
    with pytest.raises(ServiceError, match="Check the network"):
        Models("", (SPEC,)).download(lambda *step: None, cancel)


def test_a_named_folder_is_never_downloaded_into_and_damage_in_it_is_a_plain_error(hub, tmp_path, cancel):
    models = Models(str(tmp_path), (SPEC,))
    with pytest.raises(ServiceError, match="lacks a whole copy"):
        models.download(lambda *step: None, cancel)
    (tmp_path / "tiny").mkdir()
    for name, size in SPEC.files.items():
        (tmp_path / "tiny" / name).write_bytes(b"x" * size)
    with pytest.raises(ServiceError, match="could not be loaded"):
        CrossEncoder(models, SPEC).read_all([("a", "b")], cancel)
    assert not hub.requests


def test_asking_what_is_missing_imports_nothing_heavy():
    script = (
        "import sys, citewell.review.builtin, citewell.services.entailment, citewell.services.reranker;"
        "citewell.services.models.Models().missing();"
        "assert not {'numpy', 'onnxruntime', 'tokenizers', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
