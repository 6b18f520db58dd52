"""Every tunable number, with its reason. `config.toml` overrides any of them."""

import json
import math
import os
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta, Struct, field

from doxa.core import paths
from doxa.core.checks import shown
from doxa.core.encoding import decode
from doxa.core.enums import Space, Surface
from doxa.core.errors import InputError
from doxa.core.parse_errors import load_toml, unseen_cause

MAX_CONFIG = 4_000_000  # bytes

Share = Annotated[float, Meta(ge=0, le=1)]
Span = Annotated[float, Meta(ge=1e-6, le=1e6)]  # some are divided by
Count = Annotated[int, Meta(ge=1, le=10**9)]
Size = Annotated[int, Meta(ge=100, le=10**9)]

# Written by `run.py bench DATA --fit`.
_FITTED: dict[str, dict[str, float]] = json.loads(
    Path(__file__).with_name("weights.json").read_bytes()
)


class SpacePolicy(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings of one space. The defaults are the personal space's."""

    replication: tuple[Surface, ...] = (
        Surface.DATABASE,
        Surface.ARCHIVE,
        Surface.EXPORT,
        Surface.SYNC,
    )
    """Where its memories may be sent."""
    retention_days: Annotated[float, Meta(ge=0, le=1e6)] = 0.0
    """Days after which a memory that was not said again is erased. At 0, none is."""
    anonymise: bool = False
    """Whether what is promoted into it loses its author, session and origin."""


class _Community(SpacePolicy, frozen=True, kw_only=True):
    replication: tuple[Surface, ...] = tuple(Surface)
    quorum: Count = 1
    """How many members must have approved a forget."""


class _Public(SpacePolicy, frozen=True, kw_only=True):
    replication: tuple[Surface, ...] = tuple(Surface)
    anonymise: bool = True


class _Crisis(SpacePolicy, frozen=True, kw_only=True):
    replication: tuple[Surface, ...] = ()

    def __post_init__(self) -> None:
        if self.retention_days:
            raise ValueError("Nothing expires in the crisis space, so it takes no retention_days")


class SpacePolicies(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of each space."""

    personal: SpacePolicy = SpacePolicy()
    """The personal space's."""
    community: _Community = _Community()
    """The community space's, with the `quorum` that a forget needs."""
    public: _Public = _Public()
    """The public space's."""
    crisis: _Crisis = _Crisis()
    """The crisis space's."""

    def of(self, space: Space) -> SpacePolicy:
        """Return one space's settings."""
        policy: SpacePolicy = getattr(self, space)
        return policy


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every tunable value. `config.toml` and `Doxa(settings=...)` override the defaults."""

    embedder: str = "english"
    """`english`, `multilingual`, `none`, or a model's folder."""
    stance: str = "english"
    """The judge's model: `english`, `small`, `none`, or a model's folder."""
    reranker: str = "english"
    """`english`, `none`, or a model's folder. It is loaded only when `rerank` asks for it."""
    reader: str = "english"
    """`english`, `none`, or the folder of a RoBERTa reader. It is loaded only by `ask`."""
    download_models: bool = True
    """Whether a missing model may be fetched from the Hugging Face hub."""
    embed_backlog: Count = 500
    """Passages without a vector that one call embeds on its way: a few seconds' work."""
    lock_timeout: Span = 60.0
    """Seconds to wait for another process's write."""
    database_timeout: Span = 3.0
    """Seconds after which a PostgreSQL server that does not answer counts as unreachable."""
    open_personas: Count = 64
    """Personas that hold a loaded view and up to nine open files each. The rest are reopened."""
    auto_sync: bool = True
    """Whether `wake`, `sleep` and `maintain` sync, in a store that has a location."""
    sync_pause_seconds: Annotated[float, Meta(ge=0, le=3600)] = 5.0
    """Between two background syncs, so that a busy store does not sync without end."""
    common_persona: str = ""
    """The persona that every user's searches also read, if any."""

    candidates: Count = 100
    """Memories taken from each of keywords, vectors and dates, to be ranked in full."""
    vector_shortlist: Count = 1000
    """Passages kept from the scan of sign bits. A search among fewer is exact."""
    sitting_gap_hours: Span = 4.0
    """A longer silence starts a new sitting: turns on either side are not neighbours."""
    mmr_lambda: Share = 0.72
    """Relevance against variety when the hits are chosen. At 1, variety does not count."""
    rerank: bool = False
    """Whether `recall` and `context` use the reranker when the call does not say."""
    rerank_depth: Annotated[int, Meta(ge=2, le=1000)] = 20
    """The leaders that the reranker reads. Its time grows in proportion."""
    hops: Annotated[int, Meta(ge=0, le=10)] = 3
    """How many links `recall` follows from a leading fact, through the names in each."""
    fresh_days: Span = 7.0
    """Days for which a memory counts as wholly fresh."""
    freshness_decay_days: Span = 180.0
    """Days in which freshness then falls to 1/e."""
    freshness_floor: Share = 0.3
    """The least that freshness falls to."""
    trust_operator: Share = 0.9
    """The trust in the operator's memories, for ranking."""
    trust_agent: Share = 0.6
    """The trust in an agent's."""
    trust_staged: Share = 0.45
    """The trust in a trace."""
    max_nudge: Share = 0.05
    """The most that freshness, and likewise trust, can take off a score. Keeps them tie-breaks."""
    hit_size: Size = 700
    """Characters of text in one hit. A longer memory shows its best passage."""
    reply_budget: Size = 8000
    """Characters of text in all the hits of one MCP reply."""

    ask_min_score: Share = 0.34
    """The score that a hit needs before `ask` cites it."""
    ask_min_overlap: Share = 0.12
    """The share of the question's words that it needs."""
    ask_strong_overlap: Share = 0.6
    """An overlap this high stands in for the score."""
    ask_min_confidence: Share = 0.5
    """The confidence below which `ask` abstains. Lower answers more often."""
    ask_citations: Count = 5
    """The most memories that `ask` cites."""

    rank_weights: dict[str, float] = field(default_factory=dict)
    """Overrides of the fitted weights of ranking, by name."""
    rerank_weights: dict[str, float] = field(default_factory=dict)
    """The same, for reranking."""
    ask_weights: dict[str, float] = field(default_factory=dict)
    """The same, for the confidence of `ask`."""
    ask_reader_weights: dict[str, float] = field(default_factory=dict)
    """The same, for `ask` with the reader."""
    ask_keyword_weights: dict[str, float] = field(default_factory=dict)
    """The same, for `ask` without an embedder."""

    same_claim_cosine: Share = 0.82
    """Two wordings are merged only from this cosine up, and then only on the judge's word."""
    similar_cosine: Share = 0.55
    """From here up, `learn` shows a memory that it kept apart. 98% of updates lie this close."""
    reinforce_confidence: Share = 0.06
    """What each reinforcement adds to a memory's confidence, up to 1."""
    reinforce_trust: Share = 0.04
    """What each adds to its trust, up to 1."""
    judge_nominees: Annotated[int, Meta(ge=1, le=1000)] = 8
    """Memories put before the judge, from each of keywords and vectors."""
    judge_claims: Annotated[int, Meta(ge=1, le=1000)] = 6
    """The nearest older claims that the model reads, for each passage of a new memory."""
    judge_model_pairs: Annotated[int, Meta(ge=0, le=1000)] = 24
    """Pairs for which one write may call the stance model. The rest wait for the audit."""
    judge_turns: Annotated[int, Meta(ge=0, le=10**6)] = 20
    """The most turns of people that one `ingest` judges. A longer one leaves them to `audit`."""
    outdated_chance: Share = 0.25
    """From this chance up a claim is marked. Higher marks fewer true ones, and misses more."""
    doubt_factor: Share = 0.5
    """A doubted memory's score is multiplied by this, which puts it below what is current."""

    formation_min_score: Share = 0.5
    """What a sentence must score at the gate to become a trace."""
    llm_url: Annotated[str, Meta(pattern=r"^(https?://\S+)?$")] = ""
    """An OpenAI-compatible base address, whose LLM forms the facts of `add`. By default, none."""
    llm_model: str = ""
    """The model to ask for there."""
    llm_timeout: Span = 60.0
    """Seconds to wait for its reply."""
    llm_options: dict[str, Any] = field(default_factory=dict)
    """More fields for each request to it, such as `temperature`."""
    graduation_retrievals: Count = 2
    """Retrievals by other sessions that make a trace durable."""
    graduation_reinforcements: Count = 1
    """Reinforcements from other sessions that do so."""
    trace_ttl_days: Span = 60.0
    """Days after which an unused trace expires."""
    evidence_ttl_days: Span = 14.0
    """The same, for evidence and captured turns."""
    session_idle_hours: Span = 6.0
    """A session that is silent for this long is taken to have crashed, and put to sleep."""
    wake_budget: Annotated[int, Meta(ge=400, le=10**6)] = 6000
    """Characters in the briefing of `wake`."""
    refresh_imports: bool = True
    """Whether files that were imported from the checkout are read again when they change."""
    context_min_score: Share = 0.4
    """`context` leaves out weaker hits, since nobody asked for them."""
    ask_to_save_after: Annotated[int, Meta(ge=0, le=10**9)] = 8
    """Unsaved edits and commands after which a hook asks the model what it learned. 0: never."""
    replay_limit: Count = 10**9
    """A view that is more events behind than this is an error, not rebuilt. Hooks lower it."""

    memoric_weight: Share = 0.0
    """The share of scatter in contention. It stays 0 until the experiments pass on real data."""
    escalation_contention: Share = 0.15
    """The contention from which a brief advises escalating."""
    audit_simhash_bits: Annotated[int, Meta(ge=0, le=48)] = 17
    """The audit puts claims whose simhashes lie this close before the judge."""
    record_trust: Share = 0.15
    """The most that an agent's track record adds to its trust, or takes from it."""
    decision_lead: Share = 0.06
    """What a decision gains over an equally relevant claim: more than freshness and trust can."""

    spaces: SpacePolicies = SpacePolicies()
    """Each space's policy."""
    modules: dict[str, Any] = field(default_factory=dict)
    """The operator's observe rules, and overrides of those that modules declare."""

    @classmethod
    def load(cls, given: "Settings | Mapping[str, Any] | None" = None) -> Self:
        """Return the settings in force.

        A mapping goes on top of the config file and the environment. A `Settings` is used as it is.
        """
        if isinstance(given, Settings):
            return cls._checked(msgspec.structs.asdict(given), "the settings")
        if not isinstance(given, Mapping | None):
            raise InputError(f"The settings must be a Settings or a mapping, not {shown(given)}.")
        file = paths.config_file()
        values = _read(file)
        cls._checked(values, str(file))
        for name in ("embedder", "stance", "reranker", "reader", "llm_url", "llm_model"):
            if chosen := os.environ.get(f"DOXA_{name.upper()}"):
                values[name] = chosen
        return cls._checked(deep_merge(values, given or {}), "the settings")

    @classmethod
    def _checked(cls, values: dict[str, Any], source: str) -> Self:
        for name in values.keys() - cls.__struct_fields__:
            close = get_close_matches(str(name), cls.__struct_fields__, n=1)
            advice = f"Did you mean {close[0]}?" if close else "`doxa settings` lists them."
            raise InputError(f"In {source}, {shown(name)} is not a setting. {advice}")
        try:
            settings = msgspec.convert(values, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"In {source}: {str(error).replace('`$.', '`')}.") from None
        tables = {}
        for table, fitted in _FITTED.items():
            tables[table] = fitted | getattr(settings, table)
            for name, weight in tables[table].items():
                if name not in fitted or not math.isfinite(weight):
                    raise InputError(
                        f"In {source}, {table}.{name} must be a finite weight for one of: "
                        f"{', '.join(fitted)}."
                    )
        return msgspec.structs.replace(settings, **tables)


def usable_settings() -> tuple[Settings, list[str]]:
    """The settings, or the defaults and a notice. A broken config file must not stop a rescue."""
    try:
        return Settings.load(), []
    except InputError as error:
        return Settings(), [f"The default settings were used. {error}"]


def deep_merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Tables merge name by name. Any other value, a list included, replaces what was there."""
    merged = dict(base)
    for name, value in over.items():
        both = isinstance(value, Mapping) and isinstance(merged.get(name), Mapping)
        merged[name] = deep_merge(merged[name], value) if both else value
    return merged


def _read(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            if len(data := stream.read(MAX_CONFIG + 1)) > MAX_CONFIG:
                raise InputError(
                    f"The config file {file} is over the limit of {MAX_CONFIG:,} bytes."
                )
        return load_toml(text := decode(data))
    except InputError:
        raise
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not os.environ.get("DOXA_CONFIG"):
            return {}
        raise InputError(f"Cannot read the config file {file}: {error.strerror}.") from None
    except ValueError as error:
        cause = f"{error}.{unseen_cause(text)}"
        raise InputError(f"The config file {file} is not valid TOML: {cause}") from None
