"""Memory for AI agents that knows what is still true."""

import lazy_loader

# Nothing is imported until it is used, so that `doxa --help` and the MCP handshake start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
