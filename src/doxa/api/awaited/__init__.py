"""`AsyncDoxa`: the library for asyncio, as a layer over `Doxa`."""
