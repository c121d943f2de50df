"""Every test gets its own data folder, no real keys, and no network beyond loopback."""

import gc
import ipaddress
import os
import sys
import threading
from functools import cache

import keyring
import keyring.backends.fail
import pytest

from citewell.app.wiring import _local_models
from citewell.fetch import fetcher
from citewell.providers import retry
from citewell.providers.primary import edgar, service
from citewell_desktop.launch import remove_import_hook

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["HF_HUB_OFFLINE"] = "1"  # packaging/test.sh has fetched the models

remove_import_hook()


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Collecting imports a mass of objects that live to the end, which the collector need never visit."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


_outside_contacts = []


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in ("localhost", "", None)


def _refuse_outside_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if not _is_loopback(host.decode() if isinstance(host, bytes) else host):
        _outside_contacts.append(host)
        raise OSError(f"Tests may not contact {host}")


sys.addaudithook(_refuse_outside_hosts)


@pytest.fixture(autouse=True)
def _only_loopback():
    """The product handles network errors gracefully, so an attempt must also fail the test."""
    yield
    contacts = _outside_contacts.copy()
    _outside_contacts.clear()
    assert not contacts


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("CITEWELL_HOME", str(folder))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    keyring.set_keyring(keyring.backends.fail.Keyring())
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(retry, "PAUSES", (0.01, 0.01))
    monkeypatch.setattr(fetcher, "PAUSES", (0.01, 0.01))
    service.pace_of.cache_clear()  # both go by address, and a later test's server may get the same port
    edgar.lists_of.cache_clear()
    return folder


@pytest.fixture(scope="session", autouse=True)
def _read_each_text_once():
    """Hundreds of runs read the same pages. The models' own tests load copies that remember nothing."""
    entailment, reranker, embedder = _local_models("")
    entailment.encoder._read = cache(entailment.encoder._read)
    reranker._encoder._read = cache(reranker._encoder._read)
    embedder._vector = cache(embedder._vector)


@pytest.fixture
def cancel():
    event = threading.Event()
    yield event
    event.set()
