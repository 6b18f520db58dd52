"""How long each verb takes, as the store grows, beside the limit and the peers."""
