"""The memoric code: 96 bits that sketch a memory. It is derived on demand and never stored."""

from doxa.memoric.code import DOMAINS, HASHES, VERSION, MemoricCode, NodeType, node_type
from doxa.memoric.codes import MemoricCodes

__all__ = ["DOMAINS", "HASHES", "VERSION", "MemoricCode", "MemoricCodes", "NodeType", "node_type"]
