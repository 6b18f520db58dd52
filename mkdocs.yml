site_name: Doxa
site_description: Memory for AI agents that knows what is still true.
site_dir: .cache/site
use_directory_urls: false  # so that the site can be read straight from its folder
strict: true
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false  # it would be loaded from the network
markdown_extensions: [pymdownx.superfences]
hooks: [docs/api_reference.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
nav:
  - Start:
      - index.md
      - install.md
      - tutorials/coding-agents.md
      - tutorials/chat-application.md
  - Guides:
      - Everyday:
          - guides/hosts.md
          - guides/beliefs.md
          - guides/recall.md
          - guides/sessions.md
          - guides/traces.md
          - guides/inspector.md
          - guides/repository.md
          - guides/import.md
          - guides/forgetting.md
      - Applications:
          - guides/conversations.md
          - guides/users.md
          - guides/async.md
          - guides/clients.md
          - guides/frameworks.md
          - guides/langgraph.md
          - guides/mem0.md
          - guides/docker.md
          - guides/observations.md
      - Several agents:
          - guides/agents.md
          - guides/personas.md
          - guides/contention.md
      - Sharing:
          - guides/sync.md
          - guides/export.md
          - guides/spaces.md
          - guides/teams.md
          - guides/postgres.md
      - Keeping it safe:
          - guides/backups.md
          - guides/archives.md
          - guides/crisis.md
  - Reference:
      - Interfaces:
          - reference/concepts.md
          - reference/cli.md
          - reference/mcp.md
          - reference/http.md
          - reference/settings.md
          - reference/library.md
      - Python API:
          - reference/api/doxa.md
          - reference/api/clients.md
          - reference/api/groups.md
          - reference/api/records.md
          - reference/api/functions.md
      - How it works:
          - reference/judge.md
          - reference/models.md
          - reference/security.md
          - reference/import-formats.md
          - reference/import-documents.md
          - reference/format.md
  - Project:
      - project/benchmarks.md
      - project/drills.md
      - project/architecture.md
      - project/contributing.md
