import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from doxa import InputError, ModelError, load_embedder
from doxa.models import loading
from doxa.models.catalog import EMBEDDER
from tests.support import doxa, doxa_json

SENTENCES = ["The car needs new tyres", "My automobile requires wheels", "Lunch is at noon"]


@pytest.fixture
def assembled(english):
    return Path(os.environ["DOXA_MODELS"]) / EMBEDDER.named["english"].id


@pytest.fixture
def source(english):
    from doxa.models.download import download

    return download(EMBEDDER.named["english"], allowed=True)


@pytest.fixture
def nothing_loaded(english, monkeypatch, tmp_path):
    monkeypatch.setattr(loading, "_runners", {})
    monkeypatch.setenv("DOXA_MODELS", str(tmp_path / "models"))


def test_vectors_are_unit_length_mean_something_and_ignore_their_batch(english):
    embedder = load_embedder()
    vectors = embedder.embed([*SENTENCES, "long " * 5000, "[SEP] \ufffd"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert vectors[0] @ vectors[1] > 0.4 > 0.15 > vectors[0] @ vectors[2]
    assert (embedder.embed(SENTENCES[:1])[0] == vectors[0]).all()


def test_a_model_is_read_from_a_folder_as_safetensors_or_onnx(
    assembled, source, nothing_loaded, tmp_path
):
    exported = shutil.copytree(assembled, tmp_path / "exported")
    shutil.copy(source / "config.json", exported)
    one, other = (load_embedder(str(folder), download=False) for folder in (source, exported))
    assert one.id != other.id
    assert one.embed(SENTENCES) == pytest.approx(other.embed(SENTENCES))


def test_a_folder_without_a_usable_model_is_a_clear_error(tmp_path, nothing_loaded):
    folder = tmp_path / "model"
    folder.mkdir()
    with pytest.raises(InputError, match="not a model's folder"):
        load_embedder(str(folder))
    (folder / "config.json").write_text(json.dumps({"model_type": "t5", "hidden_size": 8}))
    for name in ("tokenizer.json", "model.safetensors"):
        (folder / name).write_text("junk")
    with pytest.raises(ModelError, match="not a BERT encoder"):
        load_embedder(str(folder)).embed(["hello"])


def test_a_damaged_assembly_is_made_again(assembled, source, nothing_loaded, tmp_path):
    copy = shutil.copytree(assembled, tmp_path / "models" / assembled.name)
    (copy / "model.onnx").write_bytes((assembled / "model.onnx").read_bytes()[:100_000])
    assert load_embedder(download=False).embed(SENTENCES).shape == (3, 384)


def test_a_damaged_download_is_deleted_and_never_run(source, tmp_path):
    model = source.parent.parent
    snapshot = tmp_path / "hub" / "hub" / model.name / "snapshots" / source.name
    snapshot.mkdir(parents=True)
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (snapshot / name).write_text("half a download")
    done = doxa("models", "pull", HF_HOME=str(tmp_path / "hub"), DOXA_MODELS=str(tmp_path / "m"))
    assert (done.returncode, "download was damaged" in done.err) == (8, True)
    assert list(snapshot.iterdir()) == []


@pytest.mark.slow
def test_offline_with_no_model_the_cli_stores_and_finds_and_says_so(config, tmp_path):
    config.write_text("")
    empty = str(tmp_path / "empty")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": empty, "DOXA_MODELS": empty}
    assert "keyword only" in doxa("learn", "The pump is new", **offline).err
    found = doxa_json("recall", "pump", **offline)
    assert (len(found["hits"]), "doxa models pull" in found["notices"][0]) == (1, True)


def test_without_onnxruntime_doxa_works_by_keyword_says_why_and_fetches_nothing(
    nothing_loaded, config, monkeypatch
):
    config.write_text("")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    why = f"off: onnxruntime is not installed. {loading.RUNTIME_ADVICE}"
    assert why in doxa("learn", "The API runs on port 8080").err
    doxa("learn", "The API now runs on port 9090")
    found = doxa_json("recall", "ports")
    assert [hit["text"] for hit in found["hits"]] == ["The API now runs on port 9090"]
    assert why in found["notices"][0]
    pulled = doxa("models", "pull")
    assert (pulled.returncode > 0, why in pulled.err) == (True, True)
    [advised] = (line for line in doxa("doctor").out.splitlines() if line.startswith("MEND"))
    assert why in advised
    assert not Path(os.environ["DOXA_MODELS"]).exists()


def test_running_a_model_leaves_no_telemetry_identity_in_the_users_home(english, tmp_path):
    done = doxa("learn", "The pump is new", ORT_DISABLE_TELEMETRY="", CI="")
    assert (done.returncode, "keyword only" in done.err) == (0, False)
    assert list((tmp_path / "user").rglob("*")) == []
