"""Each row of docs/limits.md, tried on the optimised build under caps on memory and CPU time."""
