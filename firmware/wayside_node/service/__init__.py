"""What is loaded only on request: commands, safe mode, fed rows, tapes and benches."""
