"""Tables, machine formats, pages and plots. Nothing is computed here."""
