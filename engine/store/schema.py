"""The tables. Binary columns are encrypted; money is in millionths of a dollar."""

import math
from decimal import Decimal

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

MICROS = 1_000_000


def to_micros(dollars: Decimal) -> int:
    return math.ceil(dollars * MICROS)


def to_dollars(micros: int) -> Decimal:
    return Decimal(micros) / MICROS


metadata = MetaData()

# The one data key, wrapped by the master key. During a rotation there are two wrappings.
data_keys = Table(
    "data_keys",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("wrapped", LargeBinary, nullable=False),
)

records = Table(
    "records",
    metadata,
    Column("account", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("updated_at", Double, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("records_by_kind", "kind"),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("trigger", Text, nullable=False, unique=True),
    Column("parent_id", Text),
    Column("copied_from", Text),  # the parent, when this run holds its question or drafts
    Column("conversation", Text, nullable=False),
    Column("platform", Text, nullable=False),
    Column("workspace", Text),
    Column("channel", Text, nullable=False),
    Column("audience", Text, nullable=False),
    Column("spot", Text, nullable=False),
    Column("message_id", Text),
    Column("member", Text, nullable=False),
    Column("payer", Text, nullable=False),
    Column("phase", Text, nullable=False),
    Column("status", Text),
    Column("owner", Text),
    Column("lease_until", Double),
    Column("front", Text),  # the process that delivers it
    Column("front_until", Double),
    Column("revision", Integer, nullable=False),
    Column("crashes", Integer, nullable=False),
    Column("stop_requested", Boolean, nullable=False),
    Column("answer_now", Boolean, nullable=False),
    Column("erase_requested", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("first_word_at", Double),
    Column("ended_at", Double),
    Column("ledgers", JSON, nullable=False),
    Column("reserved", BigInteger, nullable=False),
    Column("reply", JSON(none_as_null=True)),
    Column("delivered", Boolean, nullable=False),
    Index("runs_by_conversation", "conversation", "created_at"),
    Index("runs_by_spot", "spot", "created_at"),
    Index("runs_by_audience", "audience", "created_at"),
    Index("runs_by_member", "member", "created_at"),
    Index("runs_by_message", "message_id"),
    Index("runs_by_original", "copied_from"),
    Index("runs_by_end", "ended_at"),
    Index("runs_by_delivery", "delivered"),
    Index("runs_by_erasure", "erase_requested"),
)

# Apart from `runs`, so that counting never reads text and erasing is one delete. Smallest first.
texts = Table(
    "texts",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id"), primary_key=True),
    Column("digest", LargeBinary, nullable=False),
    Column("exchange", LargeBinary),
    Column("progress", LargeBinary, nullable=False),
    Column("request", LargeBinary, nullable=False),
)

calls = Table(
    "calls",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("seat", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("provider", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),
    Column("longest_silence", Double),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cost", BigInteger),
    Column("charge", BigInteger, nullable=False),
    Column("body", LargeBinary),
    Index("calls_by_start", "started_at"),
)

# What each cap has used in one period, reservations included.
ledgers = Table(
    "ledgers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("questions", Integer, nullable=False),
    Column("spent", BigInteger, nullable=False),
)

COUNTERS = (
    "questions",
    "unanswered",
    "calls",
    "failures",
    "unknown_costs",
    "micros",
    "input_tokens",
    "output_tokens",
    "timed",
    "milliseconds",
    "drafts",
    "drafts_used",
    "up",
    "down",
)

# One day's sums for a member, a workspace or everything, split by one facet such as the model.
# The key's order lets a report add up neighbouring rows without sorting them.
tallies = Table(
    "tallies",
    metadata,
    Column("member", Text, primary_key=True),
    Column("workspace", Text, primary_key=True),
    Column("facet", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("payer", Text, primary_key=True),
    *(Column(counter, BigInteger, nullable=False) for counter in COUNTERS),
    sqlite_with_rowid=False,
)

ratings = Table(
    "ratings",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id"), primary_key=True),
    Column("member", Text, primary_key=True),
    Column("up", Boolean, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("account", Text, primary_key=True),
    Column("at", Double, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)
