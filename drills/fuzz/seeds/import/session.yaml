session_id: s7
parent_session_id: s6
notes:
  - timestamp: 2025-03-01T09:00:00
    content: We decided to order more clay
  - timestamp: 13/03/2025 10:00
    content: "Next: sweep"
