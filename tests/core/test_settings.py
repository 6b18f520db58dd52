import pytest

from doxa import Doxa, InputError, Settings


def test_the_defaults_are_the_documented_constants():
    defaults = Settings()
    assert (defaults.ask_min_score, defaults.ask_min_overlap) == (0.34, 0.12)
    assert (defaults.mmr_lambda, defaults.same_claim_cosine) == (0.72, 0.82)
    assert (defaults.trace_ttl_days, defaults.evidence_ttl_days) == (60, 14)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_config_file_overrides_however_it_was_saved(config, encoding):
    config.write_bytes("# café\r\nmmr_lambda = 1\r\nrank_weights.meaning = 2\r\n".encode(encoding))
    settings = Settings.load()
    assert (settings.mmr_lambda, settings.rank_weights["meaning"]) == (1, 2)
    assert settings.rank_weights["keywords"] == Settings.load(Settings()).rank_weights["keywords"]


def test_a_mapping_goes_on_top_of_the_environment_and_the_file(config, monkeypatch):
    config.write_text('embedder = "english"\nhit_size = 300\nmmr_lambda = 0.5')
    monkeypatch.setenv("DOXA_EMBEDDER", "none")
    settings = Settings.load({"hit_size": 200})
    assert (settings.embedder, settings.hit_size, settings.mmr_lambda) == ("none", 200, 0.5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mmr_lamda = 0.5", "Did you mean mmr_lambda"),
        ("mmr_lambda = 7", "mmr_lambda"),
        ("mmr_lambda = nan", "mmr_lambda"),
        ('candidates = "many"', "candidates"),
        ("rank_weights.luck = 1", "rank_weights.luck"),
        ("rank_weights.meaning = inf", "finite"),
        ("mmr_lambda = ", "not valid TOML.*line 1"),
        ("hops = 1\nmmr_lambda =\xa00.5", "Line 2 holds a no-break space"),
        ("freshness_decay_days = 1e-320", "freshness_decay_days"),
        pytest.param("hops = " + "9" * 5000, "not valid TOML", id="digits"),
        pytest.param("hops = " + "[" * 5000, "nested too deeply", id="nested"),
        pytest.param("modules" + ".a" * 200 + " = 1", "nested too deeply", id="dotted"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(config, home, line, cause):
    config.write_text(line + "\n", "utf-8")
    with pytest.raises(InputError, match=cause) as error:
        Doxa()
    assert str(config) in str(error.value)
    assert not home.exists()


def test_settings_built_in_code_are_checked_too():
    with pytest.raises(InputError, match="trust_agent"):
        Doxa(settings=Settings(trust_agent=-1))


def test_a_config_file_that_was_named_must_exist(config):
    config.unlink()
    with pytest.raises(InputError, match="Cannot read the config file"):
        Settings.load()
