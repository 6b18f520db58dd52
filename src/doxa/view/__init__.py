"""What the ledger adds up to, kept ready for reading: derived, encrypted and disposable."""
