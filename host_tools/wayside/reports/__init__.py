"""Self-contained HTML pages: one template, one chart style, and the pages built on them."""
