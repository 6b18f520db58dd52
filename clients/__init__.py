"""The TypeScript client, and what generates both clients' verbs from the server's."""
