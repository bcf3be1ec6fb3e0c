"""One module per figure: tables in, a Figure out."""
