"""One module for each table of spec/dialects: what a request asks for, and how its answer is written."""
